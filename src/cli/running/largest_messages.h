#pragma once

#include "model/state.h"
#include "spec/spec.h"

namespace onward {

// Returns a line with the answer of `method: largest` for each cell of the scenario's matrix. It says what
// ruled out the next value, unless that ran out of memory.
Strings describe_largest(const Scenario& scenario, const State& state);

}  // namespace onward
