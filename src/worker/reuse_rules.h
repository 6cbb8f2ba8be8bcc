#pragma once

#include "model/messages.h"

// Decides when the process of `reuse` is replaced, although it is alive and would suit.
namespace onward {

// Returns whether the attempt must be the first of its process, so that nothing left in one can spoil it.
bool needs_fresh_process(const RunOrder& order);

// Returns whether a process that has survived an attempt with this result is trusted with another.
bool leaves_process_sound(const AttemptResult& result);

}  // namespace onward
