#include "backend/local/host_sharing.h"

#include <algorithm>
#include <iterator>

namespace onward {
namespace {

constexpr Duration kTurn = std::chrono::seconds(2);

bool takes_anything(const Allocation& allocation) {
  return !allocation.cpus.empty() || !allocation.gpus.empty() || allocation.needs.memory_bytes > 0;
}

bool competes_with(const ClaimRequest& request, const Allocation& held) {
  return (request.needs.gpu_shares.value_or(0) > 0 &&
          std::ranges::find_first_of(held.gpus, request.gpus, &Gpu::may_be) != held.gpus.end()) ||
         (request.needs.cpu_shares > 0 && !held.cpus.empty()) ||
         (request.needs.memory_bytes > 0 && held.needs.memory_bytes > 0);
}

}  // namespace

HostSharing::HostSharing(const State& state, ClaimBoard& board, uint64_t host_memory_bytes,
                         bool reuses_processes)
    : state_(state),
      board_(board),
      host_memory_bytes_(host_memory_bytes),
      reuses_processes_(reuses_processes) {
  read_others();
}

void HostSharing::read_others() {
  others_ = board_.read_others();
  // An earlier coordinator's entry still has the workers that this one has adopted.
  for (LiveRun& run : others_) {
    std::erase_if(run.claims, [&](const Claim& claim) {
      const auto own = state_.live_workers().find(claim.worker);
      if (own == state_.live_workers().end()) return false;
      const WorkerState& worker = state_.workers()[own->second];
      return !worker.open.empty() || worker.service_allocation.service != 0;
    });
  }
}

void HostSharing::begin_step(Holdings held, Instant now) {
  std::erase_if(held, [&](const auto& entry) {
    return !takes_anything(entry.second) || state_.workers()[entry.first].added.pilot;
  });
  for (auto& [index, allocation] : held_) lingering_.insert_or_assign(index, std::move(allocation));
  held_ = std::move(held);
  std::erase_if(lingering_, [&](const auto& entry) {
    const auto& [index, allocation] = entry;
    if (held_.contains(index)) return true;
    if (!state_.workers()[index].gone) return !reuses_processes_ || allocation.gpus.empty();
    // The coordinator kills what a dead worker has left only at the end of the step that finds it dead.
    return !cleaned_up_.insert(index).second;
  });
  std::erase_if(cleaned_up_, [&](uint32_t index) { return !lingering_.contains(index); });
  if (now >= turn_ends_) since_ = turn_ends_ = kNever;
  if (since_ == kNever && held_.empty()) since_ = now;
  read_others();
}

void HostSharing::claim(const Holdings& wanted, const Capacity& capacity, Instant now) {
  Holdings all = wanted;
  all.insert(held_.begin(), held_.end());
  publish(all, capacity, now);
  read_others();
}

void HostSharing::confirm(const Holdings& granted, Instant now) {
  for (const auto& [index, allocation] : granted) {
    if (!takes_anything(allocation)) continue;
    held_[index] = allocation;
    lingering_.erase(index);
    turn_ends_ = std::min(turn_ends_, now + kTurn);
  }
}

void HostSharing::end_step(std::optional<ClaimRequest> request, const Capacity& capacity, Instant now) {
  request_ = std::move(request);
  publish(held_, capacity, now);
}

void HostSharing::publish(const Holdings& held, const Capacity& capacity, Instant now) {
  RunClaims own{.request = request_, .priority = {0, since_, id_}};
  for (const auto& [index, allocation] : held) {
    own.claims.push_back({state_.workers()[index].added.worker, allocation});
    own.priority.load += load_of(allocation.needs, capacity);
  }
  for (const auto& [index, allocation] : lingering_) {
    if (!held.contains(index)) own.claims.push_back({state_.workers()[index].added.worker, allocation});
  }
  board_.publish(own, now);
}

std::vector<Gpu> HostSharing::held_gpus() const {
  std::vector<Gpu> gpus;
  for (const Holdings* own : {&held_, &lingering_}) {
    for (const auto& [index, allocation] : *own) std::ranges::copy(allocation.gpus, std::back_inserter(gpus));
  }
  for (const LiveRun& run : others_) {
    for (const Claim& claim : run.claims) std::ranges::copy(claim.allocation.gpus, std::back_inserter(gpus));
  }
  return gpus;
}

std::set<uint32_t> HostSharing::workers_in_the_way() const {
  std::set<uint32_t> workers;
  for (const auto& [index, allocation] : lingering_) {
    const auto wants_it = [&held = allocation](const LiveRun& run) {
      return run.request && competes_with(*run.request, held);
    };
    if (!state_.workers()[index].gone && std::ranges::any_of(others_, wants_it)) workers.insert(index);
  }
  return workers;
}

}  // namespace onward
