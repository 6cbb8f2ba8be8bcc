#pragma once

#include "spec/key.h"
#include "spec/scenario_context.h"

// The keys `preload` and `reuse`, which take Python's start-up out of a trial.
namespace onward {

const Keys<ScenarioContext>& warm_keys();

// Reads those keys. The scenario's other keys must have been read.
void read_warm_keys(ScenarioContext& context);

}  // namespace onward
