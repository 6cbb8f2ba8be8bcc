#pragma once

#include <map>
#include <set>

#include "scheduler/placer.h"

namespace onward {

// Remembers the CPUs and GPUs that each worker was last given. A worker's warm process is tied to those, so
// they should go to the same worker again.
class LastDevices {
 public:
  void remember(const Placements::Match& match) { devices_[match.worker] = devices_of(match.allocation); }
  // Gives each of the first `matches` one of the `idle` workers, and drops those for which none is left.
  std::vector<Placements::Match> choose_workers(std::vector<Placements::Match> matches,
                                                std::set<uint32_t> idle) const;

 private:
  using Devices = std::pair<std::vector<uint32_t>, Strings>;

  static Devices devices_of(const Allocation& allocation) {
    return {allocation.cpus, names_of(allocation.gpus)};
  }

  std::map<uint32_t, Devices> devices_;  // The key is the worker's index.
};

}  // namespace onward
