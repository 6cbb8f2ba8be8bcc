#include "run/allocation_deadline.h"

#include "os/clock.h"
#include "worker/time_limit.h"

namespace onward {

AllocationDeadline::AllocationDeadline(const Selection& selection) {
  const auto job = selection.capacity.is_cluster ? std::nullopt : SlurmAllocation::current();
  if (!job || clock_.emplace(*job).end() == kNever) return;
  const TimeLimit time_limit{os::now(), clock_->end()};
  save_at_ = time_limit.stop_deadline();
  for (const Scenario* scenario : selection.scenarios) {
    if (scenario->launch_spec.checkpoints.expected) {
      save_at_ = std::min(save_at_, time_limit.save_deadline(scenario->launch_spec));
    }
  }
}

bool AllocationDeadline::has_come(Instant now) {
  if (!clock_ || now < save_at_ || now < (save_at_ += clock_->take_shift())) return false;
  save_at_ = kNever;
  return true;
}

}  // namespace onward
