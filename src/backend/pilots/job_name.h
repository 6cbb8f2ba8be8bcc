#pragma once

#include "base/hash.h"
#include "os/processes.h"

namespace onward {

// Returns a number that differs between any two coordinators.
inline uint64_t salt_of_this_process() {
  const ProcessId self = os::this_process();
  return Hasher().add(self.boot).add(self.pid).add(self.start_ticks).digest();
}

// Returns the name of a worker's job, which the salt makes unique in the cluster.
inline std::string job_name(uint64_t salt, const std::string& worker) {
  return "onward-" + to_hex(Hasher().add(salt).add(worker).digest());
}

}  // namespace onward
