#include "os/clock.h"

#include <thread>

namespace onward::os {

Instant now() { return std::chrono::time_point_cast<Duration>(std::chrono::steady_clock::now()); }

Timestamp time_of_day() { return std::chrono::time_point_cast<Duration>(std::chrono::system_clock::now()); }

void sleep_for(Duration duration) { std::this_thread::sleep_for(duration); }

}  // namespace onward::os
