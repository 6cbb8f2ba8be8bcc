#pragma once

#include "tuning/trial_policy.h"

namespace onward {

const std::vector<PolicyFactory>& all_policy_factories();

// Makes the policy that the scenario asks for, or returns null if it asks for none.
std::unique_ptr<TrialPolicy> make_policy(const PolicyContext& context);

}  // namespace onward
