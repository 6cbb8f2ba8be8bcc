#pragma once

#include <cstdint>
#include <string>

namespace onward {

// Identifies one process on any host and for all time. A pid alone is reused, and means nothing on another
// host or in a container.
struct ProcessId {
  std::string host;
  std::string boot;  // the kernel's boot id
  uint64_t pid_namespace = 0;
  int pid = 0;
  uint64_t start_ticks = 0;  // when it started, in clock ticks since the boot
};

// Whether a process still runs. That is unknown if this process cannot see it, as on another host.
enum class Liveness { alive, dead, unknown };

}  // namespace onward
