#pragma once

#include <string>

#include "spec/yaml.h"

// Applies --set and scenarios to a spec's YAML before it is read.
namespace onward {

// Applies one --set. `assignment` is KEY=VALUE, where KEY is a dotted path or a parameter's name, and VALUE
// is YAML.
void apply_override(YamlNode& root, const std::string& assignment);

// Returns the base with a scenario laid over it. Maps merge by key, and other values replace. A scenario's
// parameter replaces the base's of the same name, whichever section each is in.
YamlNode merge_scenario(const YamlNode& base, const YamlNode& scenario);

}  // namespace onward
