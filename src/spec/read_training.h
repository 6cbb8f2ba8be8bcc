#pragma once

#include "spec/spec.h"

namespace onward {

// Reads `steps`, `checkpoints` and `resume_args`, once the rest of the recipe is known.
void read_training_keys(const YamlNode& node, Scenario& scenario);
// Reads `asha` and `pbt`, and checks that they and `search` have what they need, once the scenario is
// otherwise whole.
void read_tuning_keys(const YamlNode& node, Shard shard, Scenario& scenario);

}  // namespace onward
