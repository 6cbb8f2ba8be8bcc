#pragma once

#include <optional>
#include <vector>

#include "model/capacity.h"
#include "scheduler/wait_reason.h"

namespace onward {

// Counts how much of a machine's CPUs, GPUs and memory is held, and chooses what to give the next trial. It
// is a value that is made for one decision. The capacity must outlive it.
class ResourcePool {
 public:
  // `holding_nothing` counts the attempts that are running but have declared no resources.
  ResourcePool(const Capacity& capacity, size_t holding_nothing)
      : capacity_(capacity),
        cpus_(capacity.cpus.size()),
        gpus_(capacity.gpus.size()),
        holders_(holding_nothing) {}

  void hold(const Allocation& allocation);

  // Returns the least used CPUs and GPUs for a request, whether or not they are free. A waiting trial
  // reserves them by holding that allocation.
  Allocation choose(const ResourceRequest& needs, Isolation alone) const;
  // Returns what keeps an allocation from being used now, if anything does.
  std::optional<WaitReason> obstacle(const Allocation& allocation) const;

 private:
  std::optional<size_t> position_of(uint32_t cpu) const;
  std::optional<size_t> position_of(const Gpu& gpu) const;

  const Capacity& capacity_;
  std::vector<uint32_t> cpus_;  // The shares of each that are in use.
  std::vector<uint32_t> gpus_;
  uint64_t cpu_shares_ = 0;
  uint64_t memory_bytes_ = 0;
  size_t holders_;
  bool taken_by_one_ = false;  // Whether a trial has the host to itself.
};

}  // namespace onward
