#pragma once

#include "base/text.h"
#include "base/variable.h"

namespace onward {

// Runs the command of a `pytest` spec in `folder` so that it only collects, and returns a JSON object
// with the parameters of the `tests`, and `warnings`. Throws, with pytest's own report, if it fails or finds
// none. Call it from the main thread.
std::string collect_tests(const std::string& folder, const Strings& argv,
                          const std::vector<Variable>& variables);

}  // namespace onward
