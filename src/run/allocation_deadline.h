#pragma once

#include "scheduler/selection.h"
#include "slurm/allocation.h"

namespace onward {

// For a run inside the user's own Slurm job, which gets no warning unless they have asked for one.
class AllocationDeadline {
 public:
  explicit AllocationDeadline(const Selection& selection);

  // True once, when it is time for the trials to save.
  bool has_come(Instant now);

 private:
  std::optional<AllocationClock> clock_;
  Instant call_ = kNever;
};

}  // namespace onward
