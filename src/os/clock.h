#pragma once

#include "base/units.h"

// Reads the real clocks. Only event loops call these. Logic takes the time as an argument, so that it can be
// simulated.
namespace onward::os {

Instant now();
Timestamp time_of_day();
void sleep_for(Duration duration);

// Returns the CPU time that the calling thread has used.
Duration thread_cpu_time();

}  // namespace onward::os
