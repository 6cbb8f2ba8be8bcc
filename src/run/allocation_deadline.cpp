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

std::optional<std::string> AllocationDeadline::take_reason_to_stop(Instant now) {
  if (!clock_) return std::nullopt;
  const bool is_preempted = clock_->is_preempted(now);
  if (!is_preempted && (now < save_at_ || now < (save_at_ += clock_->take_shift()))) return std::nullopt;
  clock_.reset();
  return is_preempted ? "This Slurm job is being preempted." : "This Slurm job is near its time limit.";
}

}  // namespace onward
