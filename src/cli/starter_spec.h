#pragma once

#include <string>
#include <vector>

#include "base/text.h"

namespace onward {

// Throws if `path` exists, or if its folder does not.
void check_new_spec_path(const std::string& path);

// Writes a commented spec that runs as it is. It throws if `path` exists, or if its folder does not.
void write_starter_spec(const std::string& path);

// The files that a tutorial starts from. They are those of a folder of examples/.
struct Starter {
  std::string name;
  std::string main_file;  // The spec, or a script that holds one.
  std::string next_step;  // What to tell the user, up to the name of the main file.
};

const std::vector<Starter>& tutorial_starters();
// Writes the main file at `path`, and the starter's other files beside it. Returns the paths that it wrote.
// It throws, before it writes anything, if one of them exists.
Strings write_tutorial_starter(const Starter& starter, const std::string& path);

}  // namespace onward
