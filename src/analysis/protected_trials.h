#pragma once

#include <set>

#include "store/run_folder.h"

namespace onward {

// The finished trials whose checkpoints `onward clean` must keep.
struct ProtectedTrials {
  // The best repeat of the best cell of one scenario, or of one of its searches.
  struct Winner {
    TrialId trial{};
    std::string metric;
    std::string version;  // words that name the version of the spec, such as " with --set lr=1"; may be empty
  };

  std::vector<Winner> winners;
  // The winners and their repeats, the cells that may yet win, and the trials that the next `run` would
  // continue or judge again.
  std::set<TrialId> trials;
};

// Returns the trials that matter under any version of the spec that the user may have in mind: the spec that
// last ran, and the file at `spec_path` as it is now, each with no --set and with every --set that was used
// since the last edit. It throws if the file does not load, or if no trial has reported the objective.
ProtectedTrials find_protected_trials(const RunFolder& run, const std::optional<std::string>& spec_path);

}  // namespace onward
