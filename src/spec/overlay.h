#pragma once

#include <string>

#include "spec/yaml.h"

// Applies --set and scenarios to a spec's YAML before it is read.
namespace onward {

// Gives a map this key, in place of any that it has. Errors about the value will point at `place`.
void set_key(YamlNode& map, std::string_view key, const Value& value, const SourceLocation& place);

// Applies one --set. `assignment` is KEY=VALUE, where KEY is a dotted path or a parameter's name, and VALUE
// is YAML. A path that starts with a dot never means a parameter.
void apply_override(YamlNode& root, const std::string& assignment);

// Returns the base with a scenario laid over it. Maps merge by key, and other values replace. A scenario's
// parameter replaces the base's of the same name, whichever section each is in.
YamlNode merge_scenario(const YamlNode& base, const YamlNode& scenario);

}  // namespace onward
