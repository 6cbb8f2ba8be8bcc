#pragma once

#include "scheduler/selection.h"

namespace onward {

// Returns what to say at the end of a run about the cells whose `repeat` has a precision: how many have
// reached it, and what keeps the others from it.
Strings describe_precision(const Selection& selection, const State& state);

}  // namespace onward
