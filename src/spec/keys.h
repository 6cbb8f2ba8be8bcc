#pragma once

#include "spec/yaml.h"

namespace onward {

bool is_spec_key(std::string_view key);

// The sections in which each key is a parameter's name.
bool defines_parameters(std::string_view key);

// Refuses keys that are unknown or out of place.
void check_spec_keys(const YamlNode& root);
void check_scenario_keys(const YamlNode& scenario);

}  // namespace onward
