#pragma once

#include "spec/launch_spec.h"
#include "spec/yaml.h"

namespace onward {

// Reads the commands, `env`, `seed` and the limits on an attempt.
void read_launch_spec(const YamlNode& node, LaunchSpec& launch_spec);

}  // namespace onward
