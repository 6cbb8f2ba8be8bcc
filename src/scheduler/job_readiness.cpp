#include "scheduler/job_readiness.h"

namespace onward {

std::optional<WaitReason> JobReadiness::obstacle(const Job& job, Instant now) const {
  const auto until = backed_off_until_.find(job.trial.id);
  if (until != backed_off_until_.end() && now < until->second) return WaitReason::back_off;
  if (const TrialPolicy* policy = policies_.of(job.trial.scenario)) {
    const Trial* trial = state_.find(job.trial.id);
    if (trial && policy->holds_back(*trial)) return WaitReason::population;
  }
  const Trial* warmer = job.warmed_by ? state_.find(*job.warmed_by) : nullptr;
  if (warmer && warmer->is_assigned() && warmer->attempts.back().warming) return WaitReason::warm_up;
  return std::nullopt;
}

}  // namespace onward
