#pragma once

#include "analysis/row.h"
#include "spec/spec.h"
#include "store/run_folder.h"

// Relates a trial's checkpoints to their scores. A checkpoint's score is the value that a metric had at the
// checkpoint's step, by the checkpoint's own trainer_state.json or else by the samples of that step.
namespace onward {

// Returns the paths of the checkpoints that must be kept beside the latest `keep`: the `keep_best` best, any
// that Hugging Face's Trainer will load at its end, and while the trial runs, a few whose score may still
// come. The trial must have an attempt.
Strings checkpoints_to_spare(const RunFolder& run, const Spec& spec, const Trial& trial);

// The checkpoint to use for a trial's result.
struct CheckpointChoice {
  std::string path;  // absolute, and present on disk; empty if there is none
  int64_t step = 0;
  std::string warning;  // why there is none, or how it differs from the one that gave the value
};

// Finds the checkpoint at which the trial's `metric` had `value`, which is the value in the trial's row.
CheckpointChoice checkpoint_with_value(const RunFolder& run, const Trial& trial, const AnalysisKeys& keys,
                                       const std::string& metric, double value);

// Sets the row's `checkpoint`: the one that `best` would name if this trial won, or with no objective the
// latest.
void add_checkpoint(const RunFolder& run, const Trial* trial, const AnalysisKeys& keys, Row& row);

// Returns the path of the checkpoint with the best score, or of the latest if none has a score. It is empty
// if the trial has none on disk.
std::string best_checkpoint_of(const RunFolder& run, const Trial& trial, const AnalysisKeys& keys);

// Returns the trial's latest checkpoint that is still on disk, or null. A script may delete its own.
const CommittedCheckpoint* latest_on_disk(const RunFolder& run, const Trial& trial);

}  // namespace onward
