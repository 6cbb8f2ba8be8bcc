#pragma once

#include "spec/spec.h"

namespace onward {

// Reads `classify` and `oom`, once the scenario's grid is known.
void read_failure_keys(const YamlNode& node, const Strings& parameter_names, Scenario& scenario);

}  // namespace onward
