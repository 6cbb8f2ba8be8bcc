#pragma once

#include "cli/wandb/yaml.h"

namespace onward {

// Returns the lines of a spec, `asha` and perhaps `steps`, for a sweep's `early_terminate`.
std::string asha_for_hyperband(const YamlNode& node, SweepNotes& notes);

}  // namespace onward
