#pragma once

#include "cli/wandb/yaml.h"

// Converts W&B's distributions of numbers. `node` is a parameter's map, with keys such as `min` and `q`.
namespace onward {

// Returns the entry of a search's `space`, such as "{uniform: [0, 1]}".
std::string sweep_range(const std::string& name, const std::string& distribution, const YamlNode& node,
                        SweepNotes& notes);

// Returns the values that a grid takes from the range. It throws if W&B's grid cannot have the distribution.
std::vector<Value> sweep_range_values(const std::string& name, const std::string& distribution,
                                      const YamlNode& node, SweepNotes& notes);

}  // namespace onward
