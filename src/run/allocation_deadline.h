#pragma once

#include "scheduler/selection.h"
#include "slurm/allocation.h"

namespace onward {

// Watches the time limit of the Slurm job in which the user has started `onward run`, so that trials can save
// before Slurm kills them. Outside a job it does nothing. Only the main thread may use it.
class AllocationDeadline {
 public:
  explicit AllocationDeadline(const Selection& selection);

  // Returns true once, when it is time for the trials to save.
  bool has_come(Instant now);

 private:
  std::optional<AllocationClock> clock_;
  Instant save_at_ = kNever;
};

}  // namespace onward
