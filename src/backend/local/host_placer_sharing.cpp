// The part of HostPlacer that deals with the other users of the machine.
#include <algorithm>
#include <iterator>

#include "backend/local/host_placer.h"

namespace onward {

void HostPlacer::observe_neighbours(const Demand& demand) {
  HostSharing::Holdings held = holdings();
  std::vector<Gpu> held_gpus;
  for (const auto& [index, allocation] : held) {
    std::ranges::copy(allocation.gpus, std::back_inserter(held_gpus));
  }
  if (neighbours_.runs) {
    neighbours_.runs->begin_step(std::move(held), demand.now);
    held_gpus = neighbours_.runs->held_gpus();
  }
  if (neighbours_.strangers) neighbours_.strangers->update(held_gpus, !demand.waiting.empty(), demand.now);
}

void HostPlacer::share(HostSharing& sharing, const Demand& demand, Placements& placements) {
  const HostSharing::Holdings held = holdings();
  const std::set<uint32_t> in_the_way = sharing.workers_in_the_way();
  // A reused process ends only as its worker begins on other GPUs, which would free the old ones too early.
  std::erase_if(placements.matches, [&](const Placements::Match& match) {
    return in_the_way.contains(match.worker) && !sharing.has_process_on(match.worker, match.allocation.gpus);
  });
  HostSharing::Holdings wanted;
  for (const Placements::Match& match : placements.matches) {
    if (!held.contains(match.worker)) wanted[match.worker] = match.allocation;
  }
  if (!wanted.empty()) {
    sharing.claim(wanted, capacity_, demand.now);
    ResourcePool pool = pool_of(held);
    sharing.others().hold_claims(pool);
    bool has_conflict = false;
    for (const auto& [index, allocation] : wanted) {
      has_conflict = has_conflict || pool.obstacle(allocation);
      pool.hold(allocation);
    }
    if (has_conflict) {
      std::erase_if(placements.matches,
                    [&](const Placements::Match& match) { return wanted.contains(match.worker); });
      wanted.clear();
    }
    sharing.confirm(wanted, demand.now);
  }
  for (const uint32_t index : in_the_way) {
    if (!wanted.contains(index) && dismissed_.insert(index).second) placements.to_dismiss.push_back(index);
  }
  sharing.end_step(request(demand, placements), capacity_, demand.now);
}

std::optional<ClaimRequest> HostPlacer::request(const Demand& demand, const Placements& placements) const {
  HostSharing::Holdings held = holdings();
  size_t busy = state_.busy_workers() + idle_services().size();
  std::set<uint64_t> matched;
  for (const Placements::Match& match : placements.matches) {
    matched.insert(match.position);
    if (held.emplace(match.worker, match.allocation).second) ++busy;
  }
  ResourcePool own = pool_of(held);
  std::vector<Gpu> usable;
  for (const Gpu& gpu : capacity_.gpus) {
    if (neighbours_.strangers && neighbours_.strangers->is_barred(gpu)) {
      own.avoid(gpu, true);
    } else {
      usable.push_back(gpu);
    }
  }
  std::optional<ClaimRequest> asked;
  for (const auto& [position, job] : demand.waiting) {
    if (busy >= parallel_) break;
    if (matched.contains(position) || demand.readiness.obstacle(job, demand.now)) continue;
    const Allocation allocation = own.choose(job.needs, isolation_of(job, state_));
    // A run that waits for its own trials, or for a stranger, must keep nothing from the others.
    if (own.obstacle(allocation) ||
        (asked && (asked->needs != job.needs || asked->alone != allocation.alone))) {
      break;
    }
    if (!asked) {
      asked =
          ClaimRequest{job.needs, allocation.alone, 0, load_of(job.needs, capacity_), capacity_.cpus, usable};
    }
    ++asked->count;
    own.hold(allocation);
    ++busy;
  }
  return asked;
}

void HostPlacer::report_wait(const Demand& demand, const Placements& placements) {
  const bool is_idle = state_.busy_workers() == 0 && placements.matches.empty() && !demand.waiting.empty();
  idle_since_ = is_idle ? std::min(idle_since_, demand.now) : kNever;
  if (!is_idle || !neighbours_.print || demand.now - idle_since_ < std::chrono::seconds(1)) return;
  const Fit first = fit(demand, true).front();
  if (first.other_runs.empty() && first.wait != WaitReason::clean_gpus) return;
  const std::string wait =
      describe_wait(first.wait.value_or(WaitReason::turn), demand.waiting.at(first.position).needs) +
      first.other_runs;
  if (reported_waits_.insert(wait).second) neighbours_.print(fmt::format("Waiting for {}.", wait));
}

}  // namespace onward
