#pragma once

#include "cli/wandb/parameters.h"

namespace onward {

// The name of the script that starts each trial. Its source is python/onward/_wandb_agent.py.
constexpr std::string_view kWandbAgentFile = "onward_wandb.py";

// Returns a spec's `command` for the `program` and `command` of a sweep, as a list in YAML. The macros that
// depend on the trial are left for the script above to fill.
std::string sweep_command(const YamlNode& sweep, const SweepParameters& parameters, SweepNotes& notes);

}  // namespace onward
