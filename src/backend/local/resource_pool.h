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
        strangers_(capacity.gpus.size()),
        holders_(holding_nothing) {}

  void hold(const Allocation& allocation);
  // Holds what another run has. That counts against the host's memory, and with `shares_limits` against the
  // capacity's own limits too. A trial that needs the host to itself waits only for those of its own run.
  void hold_for_other_run(const Allocation& allocation, bool shares_limits, uint64_t host_memory_bytes);
  // Makes a GPU the last choice among those that are free. With `is_barred`, it is an obstacle too.
  void avoid(const Gpu& gpu, bool is_barred);

  // Returns the least used CPUs and GPUs for a request, whether or not they are free. A waiting trial
  // reserves them by holding that allocation.
  Allocation choose(const ResourceRequest& needs, Isolation alone) const;
  // Returns what keeps an allocation from being used now, if anything does.
  std::optional<WaitReason> obstacle(const Allocation& allocation) const;

 private:
  enum class Stranger : uint8_t { none, tolerated, barring };

  using GpuTest = bool (Gpu::*)(const Gpu&) const;
  void hold_devices(const Allocation& allocation, GpuTest matches);
  std::optional<size_t> position_of(uint32_t cpu) const;
  std::optional<size_t> position_of(const Gpu& gpu) const;

  const Capacity& capacity_;
  std::vector<uint32_t> cpus_;  // The shares of each that are in use.
  std::vector<uint32_t> gpus_;
  std::vector<Stranger> strangers_;  // On each GPU.
  uint64_t cpu_shares_ = 0;
  uint64_t memory_bytes_ = 0;
  uint64_t memory_beyond_limit_ = 0;  // What runs under other limits hold.
  uint64_t host_memory_bytes_ = capacity_.memory_bytes;
  size_t holders_;
  bool taken_by_one_ = false;  // Whether a trial has the host to itself.
};

}  // namespace onward
