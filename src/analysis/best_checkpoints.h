#pragma once

#include "spec/spec.h"
#include "store/run_folder.h"

// Relates a trial's checkpoints to the value that a metric had when each was saved. That value comes from the
// checkpoint's own trainer_state.json, or else from the samples of the checkpoint's step.
namespace onward {

// Returns the paths of the checkpoints that `keep` must spare: the `keep_best` best, and any that Hugging
// Face's Trainer will load at its end.
Strings checkpoints_to_spare(const RunFolder& run, const Spec& spec, const Trial& trial);

struct CheckpointChoice {
  const CommittedCheckpoint* checkpoint = nullptr;
  std::string caveat;  // why there is none, or how it differs from the one that gave the value
};

// Finds the checkpoint at which a trial's `metric` had `value`, the value in its row.
CheckpointChoice checkpoint_behind(const RunFolder& run, const Trial& trial, const AnalysisKeys& keys,
                                   const std::string& metric, double value);

}  // namespace onward
