#include "backend/pilots/shared_job.h"

#include <algorithm>
#include <numeric>

namespace onward {
namespace {

Capacity capacity_of(const WorkerAdded& first) {
  Capacity capacity = first.capacity.value_or(Capacity());
  // The job may see GPUs beyond those that it asked for.
  if (!first.as_pilot().shape.slots.whole_node) capacity.gpus = first.gpus;
  // CPUs that trials cannot be pinned to are still counted.
  if (capacity.cpus.empty()) {
    capacity.cpus.resize(capacity.cpu_limit);
    std::iota(capacity.cpus.begin(), capacity.cpus.end(), 0);
  }
  return capacity;
}

uint64_t trials_in(uint64_t units, uint32_t shares) {
  return shares < kWhole ? units * (kWhole / shares) : units / ((shares + kWhole - 1) / kWhole);
}

}  // namespace

uint32_t trials_that_fit(const ResourceRequest& needs, const Capacity& capacity) {
  uint64_t most = std::min(capacity.cpu_limit, kMaxSlotsOfNode);
  if (needs.cpu_shares > 0) most = std::min(most, trials_in(capacity.cpu_limit, needs.cpu_shares));
  if (const uint32_t gpus = needs.gpu_shares.value_or(0); gpus > 0) {
    most = std::min(most, trials_in(capacity.gpus.size(), gpus));
  }
  if (needs.memory_bytes > 0) most = std::min(most, capacity.memory_bytes / needs.memory_bytes);
  return std::max(1U, static_cast<uint32_t>(most));
}

SharedJob::SharedJob(const State& state, std::vector<uint32_t> workers)
    : state_(state),
      workers_(std::move(workers)),
      shape_(first().as_pilot().shape),
      capacity_(capacity_of(first())),
      pool_(capacity_, 0),
      slots_(shape_.slots.whole_node ? trials_that_fit({}, capacity_) : shape_.slots.count) {
  for (const uint32_t index : workers_) {
    const WorkerState& worker = state.workers()[index];
    if (!worker.open.empty()) {
      pool_.hold(state.find(worker.open.front().trial)->attempts.back().allocation());
      is_idle_ = false;
    } else if (worker.service_allocation.service != 0) {
      pool_.hold(worker.service_allocation);
      with_service_.push_back(index);
    } else {
      free_workers_.push_back(index);
    }
  }
  used_slots_ = workers_.size() - free_workers_.size();
}

// A trial with no GPUs would keep a job with GPUs running. One that declares no memory would be held to what
// others have declared.
bool SharedJob::could_run(const ResourceRequest& needs) const {
  if (shape_.slots.whole_node && needs.memory_bytes > capacity_.memory_bytes) return false;
  const Shape own = Shape::of(needs, shape_.slots);
  return own == shape_ || (own.nodes == 1 && (own.gpus > 0) == (shape_.gpus > 0) &&
                           (shape_.slots.whole_node || (own.memory_mib > 0) == (shape_.memory_mib > 0)) &&
                           !capacity_.shortfall(needs));
}

void SharedJob::keep_for_service(uint32_t worker) {
  std::erase(with_service_, worker);
  is_idle_ = false;
}

bool SharedJob::take(uint64_t position, const ResourceRequest& needs, Isolation alone) {
  const auto same = std::ranges::find_if(with_service_, [&](uint32_t index) {
    const Allocation& held = state_.workers()[index].service_allocation;
    return held.needs == needs && held.alone == alone;
  });
  if (same != with_service_.end()) {
    given_.push_back({position, *same, state_.workers()[*same].service_allocation});
    keep_for_service(*same);
    return true;
  }
  if (used_slots_ >= slots_ || std::ranges::count(refused_, std::pair(needs, alone)) > 0) return false;
  Allocation allocation = pool_.choose(needs, alone);
  // The user's options may have made the job smaller than its shape, and then no other job would be larger.
  const bool is_its_own = used_slots_ == 0 && Shape::of(needs, shape_.slots) == shape_;
  if (!could_run(needs) || (!is_its_own && pool_.obstacle(allocation))) {
    refused_.emplace_back(needs, alone);
    return false;
  }
  pool_.hold(allocation);
  if (first().capacity.value_or(Capacity()).cpus.empty()) allocation.cpus.clear();
  if (!allocation.gpus.empty()) allocation.node = first().node;
  taken_.push_back({position, 0, std::move(allocation)});
  ++used_slots_;
  is_idle_ = false;
  return true;
}

bool SharedJob::reserve(const ResourceRequest& needs, Isolation alone) {
  if (has_reserved_ || !could_run(needs)) return false;
  pool_.hold(pool_.choose(needs, alone));
  has_reserved_ = true;
  return true;
}

std::vector<Placements::Match> SharedJob::matches(const LastDevices& last_devices) const {
  std::vector<Placements::Match> matches =
      last_devices.choose_workers(taken_, {free_workers_.begin(), free_workers_.end()});
  matches.insert(matches.begin(), given_.begin(), given_.end());
  return matches;
}

}  // namespace onward
