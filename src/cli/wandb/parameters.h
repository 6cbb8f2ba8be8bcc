#pragma once

#include "cli/wandb/yaml.h"

namespace onward {

// The `parameters` of a W&B sweep, sorted into the sections of a spec.
struct SweepParameters {
  Strings constants;  // Each is "name: value" in YAML.
  Strings varied;     // Each is an axis of a grid's matrix, or else an entry of a search's space.
  Strings groups;     // The dotted names of the parameters that hold others.
  double cells = 1;   // The size of a grid.
  // Whether Onward's {{args}} spells each parameter as W&B's ${args} does.
  bool suits_onward_args = true;
};

SweepParameters read_sweep_parameters(const YamlNode& node, bool is_grid, SweepNotes& notes);

}  // namespace onward
