#include "os/clock.h"

#include <ctime>
#include <thread>

namespace onward::os {

Instant now() { return std::chrono::time_point_cast<Duration>(std::chrono::steady_clock::now()); }

Timestamp time_of_day() { return std::chrono::time_point_cast<Duration>(std::chrono::system_clock::now()); }

void sleep_for(Duration duration) { std::this_thread::sleep_for(duration); }

Duration thread_cpu_time() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::duration_cast<Duration>(std::chrono::seconds(time.tv_sec) +
                                              std::chrono::nanoseconds(time.tv_nsec));
}

}  // namespace onward::os
