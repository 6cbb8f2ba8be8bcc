#pragma once

#include "cli/wandb/yaml.h"

namespace onward {

// Returns the text of a spec that runs a W&B sweep. It adds to `notes` what it cannot carry over, and the
// text has all of them as comments. It throws an error with the line if the sweep is malformed.
std::string spec_for_sweep(const YamlNode& sweep, SweepNotes& notes);

}  // namespace onward
