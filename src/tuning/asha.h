#pragma once

#include "tuning/trial_policy.h"

namespace onward {

// Makes the policy for `asha`, asynchronous successive halving (Li et al., 2020). A rung is a step at which
// trials are compared. When a trial reaches one, it carries on only if its score is in the best 1/`factor` of
// the scores that other trials have had there so far.
std::unique_ptr<TrialPolicy> make_asha(const PolicyContext& context);

}  // namespace onward
