#include "tuning/policy_registry.h"

#include "tuning/asha.h"
#include "tuning/pbt.h"

namespace onward {

const std::vector<PolicyFactory>& all_policy_factories() {
  static const std::vector<PolicyFactory> factories{
      make_asha,
      make_pbt,
  };
  return factories;
}

std::unique_ptr<TrialPolicy> make_policy(const PolicyContext& context) {
  for (const PolicyFactory make : all_policy_factories()) {
    if (auto policy = make(context)) return policy;
  }
  return nullptr;
}

}  // namespace onward
