#pragma once

#include <string>

#include "spec/yaml.h"

// The two ways in which settings are laid over a spec's tree before it is read.
namespace onward {

// `assignment` is KEY=VALUE: a dotted path or a parameter's name, and YAML.
void apply_override(YamlNode& root, const std::string& assignment);

// Maps merge by key, and other values replace. A scenario's parameter replaces the base's of the same name,
// whichever section each is in.
YamlNode merge_scenario(const YamlNode& base, const YamlNode& scenario);

}  // namespace onward
