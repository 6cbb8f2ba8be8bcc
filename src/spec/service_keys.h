#pragma once

#include "spec/key.h"
#include "spec/scenario_context.h"

namespace onward {

// The key `service`, which names a server that trials share.
const Keys<LaunchSpec>& service_keys();

// Checks that the scenario's trials can share its service, and gives that the entries of `env` that it can
// have. The scenario's other keys must have been read.
void finish_service(ScenarioContext& context);

}  // namespace onward
