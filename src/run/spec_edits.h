#pragma once

#include "scheduler/selection.h"

// Works out what an edit of the spec means for the work that a run already holds.
namespace onward {

// Counts the trials that an edit of the spec affects.
struct EditEffect {
  uint64_t removed = 0;    // finished trials whose cells or repeats are no longer in the spec
  uint64_t outdated = 0;   // finished trials that now have another identity, and so run again
  uint64_t half_done = 0;  // others that have a checkpoint, and so start again
  Duration outdated_work{};
  Strings reasons;              // why they are outdated
  bool keepable = false;        // whether keep_results could save any
  bool is_of_function = false;  // whether one of those calls a Python function
  bool reruns_points = false;   // whether one of those is a search's point, which runs again
};

// Compares `spec` with the one that the run last started with.
EditEffect effect_of_edit(const State& state, const Spec& spec);

// Gives finished and half-done trials of earlier specs the identity that they have in `spec`, where only the
// command, `env`, the files or constants differ. Returns how many.
uint64_t keep_results(EventRecorder& recorder, const Spec& spec);

}  // namespace onward
