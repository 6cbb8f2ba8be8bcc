#pragma once

#include "base/text.h"
#include "spec/source.h"

namespace onward {

// Returns the spec that `-p NAME=A,B -- COMMAND...` stands for. A command of one word is a shell string.
SpecSource one_line_spec(const Strings& axes, const Strings& command);

// Returns the program's name, in a form that can name the run's folder.
std::string one_line_run_name(const Strings& command);

}  // namespace onward
