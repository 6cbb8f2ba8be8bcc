#pragma once

#include "spec/spec.h"

namespace onward {

// Reads `steps`, `checkpoints` and `resume_args`, once the rest of the recipe is known.
void read_training_keys(const YamlNode& node, Scenario& scenario);

}  // namespace onward
