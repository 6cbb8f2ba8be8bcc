#pragma once

#include "spec/key.h"
#include "spec/scenario_context.h"

// The keys `args` and `config`, which say how a trial is given its parameters.
namespace onward {

const Keys<ScenarioContext>& config_keys();

// Reads those keys, and notes the parameters that would not reach the script as the user means them to. The
// scenario's templates must have been checked.
void read_config_keys(ScenarioContext& context);

}  // namespace onward
