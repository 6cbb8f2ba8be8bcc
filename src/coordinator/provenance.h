#pragma once

#include "core/events.h"

namespace onward {

Machine describe_machine();

// The record of a start in `directory`, with the state of the git repository that holds it, if one does.
RunStarted describe_start(const std::string& directory, Machine machine, Strings scenarios);

}  // namespace onward
