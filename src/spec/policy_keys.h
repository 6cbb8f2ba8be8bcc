#pragma once

#include "spec/key.h"
#include "spec/scenario_context.h"

namespace onward {

// The keys that choose a trial policy: `asha` and `pbt`.
const Keys<ScenarioContext>& policy_keys();

// Reads those keys, and checks that they and `search` have what they need. The analysis keys must have been
// read.
void read_policy_keys(ScenarioContext& context);

}  // namespace onward
