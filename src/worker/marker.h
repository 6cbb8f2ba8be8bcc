#pragma once

#include <fmt/core.h>

#include <string>

#include "base/process_id.h"

namespace onward {

// Every process of a worker's trials inherits this environment variable. If the worker is killed, the
// coordinator finds the orphans by it.
constexpr std::string_view kMarkerVariable = "ONWARD_WORKER";

// Returns the value of kMarkerVariable for the trials of `worker`.
inline std::string marker_of(const ProcessId& worker) {
  return fmt::format("{}-{}-{}", worker.pid_namespace, worker.pid, worker.start_ticks);
}

}  // namespace onward
