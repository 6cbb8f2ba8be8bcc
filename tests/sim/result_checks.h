#pragma once

#include "launch_checker.h"
#include "os/file_system.h"
#include "store/layout.h"

namespace onward::sim {

// A run that has ended with no work left, and what happened to it that its journal does not say.
struct FinishedRun {
  const State& state;
  const Spec& spec;  // the last one, with the points of its search
  os::FileSystem& disk;
  const RunLayout& layout;
  const LaunchChecker& launches;
  bool has_cancelled;  // The user has cancelled some trial.
};

// Throws a Violation unless every trial has the right outcome and its checkpoints, and a search has all of
// its points.
void check_results(const FinishedRun& run);

}  // namespace onward::sim
