#pragma once

#include <functional>

#include "analysis/run_view.h"

namespace onward {

// The outcome of training a trial's schedule again.
struct Replay {
  Row row;  // of the new trial
  MetricCatalog catalog;
  bool succeeded = false;
};

// Trains a trial again from step 0, through the same stages of parameters and seeds that PBT gave it. The new
// run goes in `<run>.replay-<trial>`, and replaces an earlier one there. It throws if the trial has not run.
Replay replay_schedule(const RunView& view, TrialId id,
                       const std::function<void(std::string_view)>& on_progress);

}  // namespace onward
