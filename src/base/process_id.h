#pragma once

#include <cstdint>
#include <string>

namespace onward {

// Names one process for all time: a pid alone is reused, and means nothing on another host or in a container.
struct ProcessId {
  std::string host;
  std::string boot;
  uint64_t pid_namespace = 0;
  int pid = 0;
  uint64_t start_ticks = 0;
};

enum class Liveness { alive, dead, unknown };

}  // namespace onward
