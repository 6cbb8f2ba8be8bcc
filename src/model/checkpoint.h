#pragma once

#include <string>
#include <vector>

#include "base/units.h"
#include "spec/spec.h"

namespace onward {

// One file of a checkpoint, with what is needed to detect later damage to it.
struct CheckpointFile {
  std::string name;  // relative to the checkpoint; empty if the checkpoint is this one file
  uint64_t bytes = 0;
  std::string sum;  // a hash of its first and last 64 KiB

  bool operator==(const CheckpointFile&) const = default;
};

// A file or a folder that a trial has announced as complete, and that its worker has synced.
struct Checkpoint {
  std::string path;  // relative to the run folder
  int64_t step = 0;
  Duration elapsed{};  // from the start of its attempt to its announcement
  std::vector<CheckpointFile> files;

  // Lightning's loggers count steps from 0, so they file the validation of checkpoint 100 under step 99.
  bool may_be_scored_a_step_early() const { return path.ends_with(".ckpt"); }
};

// The objective's value at one step. ASHA and PBT decide by these, and the code calls them marks.
struct StepScore {
  int64_t step = 0;
  double value = 0;
};

// How many steps one attempt is to train for, and how many of its checkpoints are kept.
struct StepBudget {
  int64_t steps = 0;      // the trial's full length; 0 if the spec has none
  int64_t stop_step = 0;  // the step at which to pause; 0 for none
  uint32_t keep = 0;      // how many of the latest checkpoints to keep; 0 for the default

  uint32_t latest_to_keep() const { return keep == 0 ? kKeepByDefault : keep; }
  bool empty() const { return steps == 0 && stop_step == 0 && keep == 0; }
};

}  // namespace onward
