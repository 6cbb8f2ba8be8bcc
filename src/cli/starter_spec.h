#pragma once

#include <string>

namespace onward {

// Throws if `path` exists, or if its folder does not.
void check_new_spec_path(const std::string& path);

// Writes a commented spec that runs as it is. It throws if `path` exists, or if its folder does not.
void write_starter_spec(const std::string& path);

}  // namespace onward
