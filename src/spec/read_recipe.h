#pragma once

#include "spec/recipe.h"
#include "spec/yaml.h"

namespace onward {

// Reads the commands, `env`, `seed` and the limits on an attempt.
void read_recipe(const YamlNode& node, Recipe& recipe);

}  // namespace onward
