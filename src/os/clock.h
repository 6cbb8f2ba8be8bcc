#pragma once

#include "base/units.h"

// Logic takes the time as an argument; only the loops that drive it call these.
namespace onward::os {

Instant now();
Timestamp time_of_day();
void sleep_for(Duration duration);

}  // namespace onward::os
