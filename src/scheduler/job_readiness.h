#pragma once

#include <unordered_map>

#include "scheduler/jobs.h"
#include "scheduler/wait_reason.h"
#include "tuning/scenario_policies.h"

namespace onward {

// Says whether a job may start now, wherever there is room for it. A job may have to wait out the back-off
// after a fault, a decision of its policy, or its cell's warm-up. The state and the policies must outlive the
// object, and only the coordinator's thread may call it.
class JobReadiness {
 public:
  JobReadiness(const State& state, const ScenarioPolicies& policies) : state_(state), policies_(policies) {}

  void back_off(TrialId trial, Instant until) { backed_off_until_[trial] = until; }
  // Returns what the job waits for, or nothing if it is ready.
  std::optional<WaitReason> obstacle(const Job& job, Instant now) const;

 private:
  const State& state_;
  const ScenarioPolicies& policies_;
  std::unordered_map<TrialId, Instant> backed_off_until_;
};

}  // namespace onward
