#pragma once

#include "core/selection.h"
#include "worker/slurm_job.h"

namespace onward {

// For a run inside the user's own Slurm job, which gets no warning unless they have asked for one.
class JobLimit {
 public:
  explicit JobLimit(const Selection& selection);

  // True once, when it is time for the trials to save.
  bool has_come(Instant now);

 private:
  std::optional<JobClock> clock_;
  Instant call_ = kNever;
};

}  // namespace onward
