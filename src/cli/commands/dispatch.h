#pragma once

#include "base/text.h"

namespace onward {

// Runs the command that `arguments` name, and returns the process's exit code.
int dispatch(Strings arguments);

}  // namespace onward
