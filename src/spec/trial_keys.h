#pragma once

#include "spec/key.h"
#include "spec/scenario_context.h"

namespace onward {

// The keys `repeat` and `warmup`, which say how often each cell is launched.
const Keys<Scenario>& repeat_keys();
// The keys that only a scenario may have, and the base may not.
const Keys<Scenario>& scenario_only_keys();

// The keys `resources`, `identity` and `setup`.
const Keys<ScenarioContext>& environment_keys();
// Reads those keys, and sets their defaults. The spec's back end must be known.
void read_environment_keys(ScenarioContext& context);

}  // namespace onward
