#pragma once

#include "spec/key.h"
#include "spec/launch_spec.h"

namespace onward {

// Reads an `env` into `env`.
void read_variables(const YamlNode& node, EnvTemplates& env);

// The keys that say how an attempt is launched: the commands, `env`, `seed` and the time limits.
const Keys<LaunchSpec>& launch_keys();

}  // namespace onward
