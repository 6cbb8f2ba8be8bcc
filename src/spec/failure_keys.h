#pragma once

#include "spec/key.h"
#include "spec/scenario_context.h"

namespace onward {

// The keys that say what counts as a failure and what follows from one: `retries`, `oom` and `classify`.
const Keys<ScenarioContext>& failure_keys();

}  // namespace onward
