#include "cli/job_limit.h"

#include "os/clock.h"
#include "worker/lease.h"

namespace onward {

JobLimit::JobLimit(const Selection& selection) {
  const auto job = selection.capacity.is_cluster ? std::nullopt : SlurmJob::around_us();
  if (!job || clock_.emplace(*job).end() == kNever) return;
  const Lease lease{os::now(), clock_->end()};
  call_ = lease.last_call();
  for (const Scenario* scenario : selection.scenarios) {
    if (scenario->recipe.checkpoints.expected) call_ = std::min(call_, lease.save_call(scenario->recipe));
  }
}

bool JobLimit::has_come(Instant now) {
  if (!clock_ || now < call_ || now < (call_ += clock_->take_shift())) return false;
  call_ = kNever;
  return true;
}

}  // namespace onward
