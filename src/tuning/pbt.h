#pragma once

#include "tuning/trial_policy.h"

namespace onward {

// Makes the policy for `pbt`, population-based training (Jaderberg et al., 2017). The scenario's trials are
// the members of a population. Every `interval` steps a member is ranked against the others. If it is among
// the worst, it carries on from the checkpoint of one of the best, its donor, with a mutation of the donor's
// parameters. If there are more members than slots, they pause at their rankings and take turns.
std::unique_ptr<TrialPolicy> make_pbt(const PolicyContext& context);

}  // namespace onward
