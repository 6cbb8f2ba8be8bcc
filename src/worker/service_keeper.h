#pragma once

#include <span>

#include "os/spawn.h"

namespace onward {

// The keeper is a process between a worker and its service. It adopts whatever the service starts, enforces
// the memory limit, and ends all those processes when the service exits, when it is told to, or when the
// worker dies.
//
// Its standard input is a socket, on which it writes one line, a ServiceExit, when the service has exited.
constexpr std::string_view kKeeperRole = "keep-service";

// How a service's first process ended.
struct ServiceExit {
  std::optional<int> code;
  std::optional<int> signal;
  std::string reason;  // Why it could not start, or how it exceeded its memory. It is empty otherwise.
  bool is_out_of_memory = false;

  static ServiceExit parse(std::string_view line);
  std::string line() const;
};

// Returns the arguments that start a keeper of the command `argv`. A `memory_bytes` of 0 is no limit.
Strings keeper_arguments(const Strings& argv, uint64_t memory_bytes, Duration grace);

// Runs the keeper, given the arguments after its role, and returns its exit code.
int keep_service(std::span<const std::string> arguments);

}  // namespace onward
