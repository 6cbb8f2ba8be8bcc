#include "backend/local/resource_pool.h"

#include <algorithm>
#include <numeric>

#include "spec/spec.h"

namespace onward {
namespace {

uint32_t share_of_each_cpu(const Allocation& allocation) {
  return std::min(allocation.needs.cpu_shares, kWhole);
}

uint32_t share_of_each_gpu(const Allocation& allocation) {
  return allocation.alone == Isolation::no ? std::min(allocation.needs.gpu_shares.value_or(0), kWhole)
                                           : kWhole;
}

// Returns the positions of the least used units that `shares` takes, in order.
std::vector<size_t> least_used(const std::vector<uint32_t>& used, uint32_t shares) {
  if (shares == 0) return {};
  std::vector<size_t> positions(used.size());
  std::iota(positions.begin(), positions.end(), 0);
  std::ranges::stable_sort(positions, {}, [&](size_t position) { return used[position]; });
  positions.resize(std::min<size_t>(positions.size(), (shares + kWhole - 1) / kWhole));
  std::ranges::sort(positions);
  return positions;
}

template <class Range, class Test>
std::optional<size_t> position_where(const Range& range, Test test) {
  const auto found = std::ranges::find_if(range, test);
  return found == range.end() ? std::nullopt : std::optional<size_t>(found - range.begin());
}

}  // namespace

std::optional<size_t> ResourcePool::position_of(uint32_t cpu) const {
  return position_where(capacity_.cpus, [&](uint32_t offered) { return offered == cpu; });
}

std::optional<size_t> ResourcePool::position_of(const Gpu& gpu) const {
  return position_where(capacity_.gpus, [&](const Gpu& offered) { return offered.is(gpu); });
}

void ResourcePool::hold_devices(const Allocation& allocation, GpuTest matches) {
  // An adopted attempt may hold what this start was not given.
  for (const uint32_t cpu : allocation.cpus) {
    if (const auto position = position_of(cpu)) cpus_[*position] += share_of_each_cpu(allocation);
  }
  for (const Gpu& gpu : allocation.gpus) {
    for (size_t i = 0; i < gpus_.size(); ++i) {
      if ((capacity_.gpus[i].*matches)(gpu)) gpus_[i] += share_of_each_gpu(allocation);
    }
  }
}

void ResourcePool::hold_for_other_run(const Allocation& allocation, bool shares_limits,
                                      uint64_t host_memory_bytes) {
  hold_devices(allocation, &Gpu::may_be);
  // Without a quota the limit is the mask, for which the CPUs themselves account.
  if (shares_limits && capacity_.cpu_limit < capacity_.cpus.size()) {
    cpu_shares_ += allocation.needs.cpu_shares;
  }
  (shares_limits ? memory_bytes_ : memory_beyond_limit_) += allocation.needs.memory_bytes;
  host_memory_bytes_ = std::max(host_memory_bytes_, host_memory_bytes);
}

void ResourcePool::avoid(const Gpu& gpu, bool is_barred) {
  if (const auto position = position_of(gpu)) {
    strangers_[*position] = is_barred ? Stranger::barring : Stranger::tolerated;
  }
}

void ResourcePool::hold(const Allocation& allocation) {
  hold_devices(allocation, &Gpu::is);
  cpu_shares_ += allocation.needs.cpu_shares;
  memory_bytes_ += allocation.needs.memory_bytes;
  ++holders_;
  taken_by_one_ = taken_by_one_ || allocation.alone == Isolation::on_host;
}

Allocation ResourcePool::choose(const ResourceRequest& needs, Isolation alone) const {
  Allocation allocation{needs, alone};
  for (const size_t position : least_used(cpus_, needs.cpu_shares)) {
    allocation.cpus.push_back(capacity_.cpus[position]);
  }
  // The order is: clean GPUs with room, occupied ones with room, full ones, and barred ones.
  std::vector<uint32_t> load = gpus_;
  for (size_t i = 0; i < load.size(); ++i) {
    if (gpus_[i] + share_of_each_gpu(allocation) > kWhole) load[i] += 2 * kWhole;
    if (strangers_[i] != Stranger::none) {
      load[i] += strangers_[i] == Stranger::barring ? 100 * kWhole : kWhole;
    }
  }
  // A retry after out-of-memory waits for the largest, so that its result holds for the whole machine.
  for (size_t i = 0; alone == Isolation::on_device && i < load.size(); ++i) {
    if (!capacity_.is_largest(capacity_.gpus[i])) load[i] += kWhole * kMaxParallel;
  }
  for (const size_t position : least_used(load, needs.gpu_shares.value_or(0))) {
    allocation.gpus.push_back(capacity_.gpus[position]);
  }
  if (needs.gpu_shares) {
    allocation.accelerator_model = allocation.gpus.empty() ? capacity_.cpu_model : models_of(allocation.gpus);
  }
  return allocation;
}

std::optional<WaitReason> ResourcePool::obstacle(const Allocation& allocation) const {
  if (allocation.alone == Isolation::on_host && holders_ > 0) return WaitReason::idle_host;
  if (taken_by_one_) return WaitReason::lone_trial;
  for (const Gpu& gpu : allocation.gpus) {
    if (gpus_[position_of(gpu).value_or(0)] + share_of_each_gpu(allocation) > kWhole) {
      return allocation.alone == Isolation::no ? WaitReason::gpus : WaitReason::idle_device;
    }
  }
  for (const Gpu& gpu : allocation.gpus) {
    if (strangers_[position_of(gpu).value_or(0)] == Stranger::barring) return WaitReason::clean_gpus;
  }
  for (const uint32_t cpu : allocation.cpus) {
    const bool over_quota =
        cpu_shares_ + allocation.needs.cpu_shares > uint64_t{capacity_.cpu_limit} * kWhole;
    if (over_quota || cpus_[position_of(cpu).value_or(0)] + share_of_each_cpu(allocation) > kWhole) {
      return WaitReason::cpus;
    }
  }
  const uint64_t memory = memory_bytes_ + allocation.needs.memory_bytes;
  if (allocation.needs.memory_bytes > 0 &&
      (memory > capacity_.memory_bytes || memory + memory_beyond_limit_ > host_memory_bytes_)) {
    return WaitReason::memory;
  }
  return std::nullopt;
}

}  // namespace onward
