#pragma once

#include "spec/spec.h"

// Lets a Python function stand in for a spec's command. `onward.run` saves the function in a file, whose
// first line is JSON that names the `python` to run it with, and has a hash for each of its `parts`: its
// code, and each value that it captures. Only the Python package reads the rest of the file.
namespace onward {

// Returns the first line of a function's file. Throws if the file is no such thing.
std::string read_function_header(const std::string& path);

// Returns the id of the function with this first line, which names its file in the run folder.
std::string function_id(const std::string& header);

// Gives a scenario the `command` that calls the function of `header`, and `reuse` unless it asks for another
// way to start.
void expand_function(YamlNode& node, Scenario& scenario, const std::string& header);

}  // namespace onward
