#pragma once

#include <string>

namespace onward {

// Converts a W&B sweep file, and prints what the spec does not carry over. It writes the spec to `path`, and
// the script that starts its trials beside it. It overwrites nothing, and writes nothing if it throws for
// bad input.
void write_spec_from_wandb(const std::string& sweep_path, const std::string& path);

}  // namespace onward
