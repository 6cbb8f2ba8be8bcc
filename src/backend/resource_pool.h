#pragma once

#include <optional>
#include <vector>

#include "model/capacity.h"

namespace onward {

// Why a trial is not running yet.
enum class WaitReason : uint8_t {
  turn,
  slot,
  cpus,
  memory,
  gpus,
  idle_device,
  idle_host,
  lone_trial,
  earlier_trial,
  back_off,
  warm_up,
  population,
  job
};

std::string describe_wait(WaitReason wait, const ResourceRequest& needs);

// A machine's capacity, less what is held.
class ResourcePool {
 public:
  // `bystanders` are the attempts that run, but hold nothing.
  ResourcePool(const Capacity& capacity, size_t bystanders)
      : capacity_(capacity), cpus_(capacity.cpus.size()), gpus_(capacity.gpus.size()), holders_(bystanders) {}

  void hold(const Allocation& allocation);

  // The least used CPUs and GPUs, whether or not they are free: holding that is how a waiting trial reserves.
  Allocation choose(const ResourceRequest& needs, Isolation alone) const;
  // What keeps a grant from being used now.
  std::optional<WaitReason> obstacle(const Allocation& allocation) const;

 private:
  std::optional<size_t> position_of(uint32_t cpu) const;
  std::optional<size_t> position_of(const Gpu& gpu) const;

  const Capacity& capacity_;
  std::vector<uint32_t> cpus_;  // the shares in use, of each
  std::vector<uint32_t> gpus_;
  uint64_t cpu_shares_ = 0;
  uint64_t memory_bytes_ = 0;
  size_t holders_;
  bool taken_by_one_ = false;
};

}  // namespace onward
