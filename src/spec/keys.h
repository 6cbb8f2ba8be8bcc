#pragma once

#include "spec/yaml.h"

// Joins the tables of keys (see spec/key.h) into the top level of a spec.
namespace onward {

// Returns whether each key inside the section `key` is the name of a parameter.
bool defines_parameters(std::string_view key);

// Both throw if a key is unknown or out of place.
void check_spec_keys(const YamlNode& root);
void check_scenario_keys(const YamlNode& scenario);

// Returns the JSON Schema of a spec, for editors. The readers check more than it can express.
Value json_schema();

}  // namespace onward
