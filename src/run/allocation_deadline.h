#pragma once

#include "scheduler/selection.h"
#include "slurm/allocation.h"

namespace onward {

// Watches the Slurm job in which the user has started `onward run` for its time limit and for a preemption,
// so that trials can save before Slurm kills them. Outside a job it does nothing. Only the main thread may
// use it.
class AllocationDeadline {
 public:
  explicit AllocationDeadline(const Selection& selection);

  // Returns a warning if the time limit could not be learnt, and otherwise an empty string.
  std::string warning() const { return clock_ ? clock_->warning() : ""; }
  // Returns the reason once, when it is time for the trials to save.
  std::optional<std::string> take_reason_to_stop(Instant now);

 private:
  std::optional<AllocationClock> clock_;
  Instant save_at_ = kNever;
};

}  // namespace onward
