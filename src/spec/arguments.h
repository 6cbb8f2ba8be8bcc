#pragma once

#include "spec/launch_spec.h"

namespace onward {

// Returns the arguments that {{args}} stands for. It leaves out the parameters that are null or omitted.
Strings params_as_arguments(const Fields& params, const ArgsRules& rules);

}  // namespace onward
