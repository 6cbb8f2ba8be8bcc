#pragma once

#include <fmt/core.h>

#include <string>

#include "base/process_id.h"

// A variable that every process of a worker's trials inherits. If the worker is killed, it is how they are
// found.
namespace onward {

constexpr std::string_view kMarkerVariable = "ONWARD_WORKER";

inline std::string marker_of(const ProcessId& worker) {
  return fmt::format("{}-{}-{}", worker.pid_namespace, worker.pid, worker.start_ticks);
}

}  // namespace onward
