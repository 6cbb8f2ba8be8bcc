#pragma once

#include <string>
#include <vector>

#include "base/units.h"
#include "spec/spec.h"

namespace onward {

struct CheckpointFile {
  std::string name;  // below the checkpoint; empty if that is itself the file
  uint64_t bytes = 0;
  std::string sum;  // of its two ends

  bool operator==(const CheckpointFile&) const = default;
};

// A file or a folder that a trial has announced as whole, and that its worker has synced.
struct Checkpoint {
  std::string path;  // from the run folder
  int64_t step = 0;
  Duration elapsed{};  // since its attempt began
  std::vector<CheckpointFile> files;
};

struct StepScore {
  int64_t step = 0;
  double value = 0;
};

// How far one attempt is to go, and what is kept of it.
struct StepBudget {
  int64_t steps = 0;      // the trial's full length; 0 if the spec has none
  int64_t stop_step = 0;  // where to pause; 0: nowhere
  uint32_t keep = 0;      // 0: the default

  uint32_t latest_to_keep() const { return keep == 0 ? kKeepByDefault : keep; }
  bool empty() const { return steps == 0 && stop_step == 0 && keep == 0; }
};

}  // namespace onward
