#include "backend/local/host_placer.h"

#include <algorithm>
#include <set>
#include <utility>

#include "backend/local/resource_pool.h"

namespace onward {

void HostPlacer::take_out_of_use(const Gpu& gpu) {
  std::erase_if(capacity_.gpus, [&](const Gpu& offered) { return offered.is(gpu); });
  has_lost_gpus_ = true;
}

void HostPlacer::on_event(const Event& event) {
  const auto* ended = std::get_if<Ended>(&event);
  if (!ended || !ended->result.node.empty()) return;
  for (const Gpu& gpu : ended->faulty_gpus) take_out_of_use(gpu);
}

// The GPUs are given up only if enough others remain for the trial.
bool HostPlacer::avoid_filled_gpus(const Attempt& attempt) {
  const std::vector<Gpu>& held = attempt.allocation().gpus;
  const Strings& filled = *attempt.result.filled_gpus;
  const size_t had = capacity_.gpus.size();
  for (const Gpu& gpu : held) {
    if (had >= held.size() + filled.size() && contains(filled, gpu.uuid)) take_out_of_use(gpu);
  }
  return capacity_.gpus.size() < had;
}

std::vector<uint64_t> HostPlacer::impossible_jobs(const JobsInOrder& waiting) const {
  std::vector<uint64_t> positions;
  if (!has_lost_gpus_) return positions;
  for (const auto& [position, job] : waiting) {
    if (job.needs.gpu_shares.value_or(0) > capacity_.gpus.size() * kWhole) positions.push_back(position);
  }
  return positions;
}

std::vector<HostPlacer::Fit> HostPlacer::fit(const Demand& demand, bool explain) const {
  size_t busy = state_.busy_workers();
  if (busy >= parallel_ && !explain) return {};
  ResourcePool in_use(capacity_, busy - state_.holders().size());
  for (const uint32_t index : state_.holders()) {
    in_use.hold(state_.find(state_.workers()[index].open.front().trial)->attempts.back().allocation());
  }
  ResourcePool reserved = in_use;
  bool has_reserved = false;
  std::set<TrialId> yet_to_warm;
  std::vector<Fit> fits;
  for (const auto& [position, job] : demand.waiting) {
    if (busy >= parallel_ && !explain) break;
    const Isolation alone = isolation_of(job, state_);
    Fit found{position, demand.readiness.obstacle(job, demand.now), reserved.choose(job.needs, alone)};
    if (job.warmed_by && yet_to_warm.contains(*job.warmed_by)) found.wait = WaitReason::warm_up;
    if (job.warmup > 0) yet_to_warm.insert(job.trial.id);
    if (!found.wait && reserved.obstacle(found.allocation)) {
      found.wait = explain
                       ? in_use.obstacle(in_use.choose(job.needs, alone)).value_or(WaitReason::earlier_trial)
                       : WaitReason::turn;
      if (!std::exchange(has_reserved, true)) reserved.hold(found.allocation);
    }
    if (!found.wait && busy >= parallel_) found.wait = WaitReason::slot;
    if (!found.wait) {
      in_use.hold(found.allocation);
      reserved.hold(found.allocation);
      ++busy;
    }
    if (!found.wait || explain) fits.push_back(std::move(found));
  }
  return fits;
}

std::vector<WorkerRequest> HostPlacer::workers_to_add(const Demand& demand) const {
  const size_t startable = fit(demand, false).size();
  return std::vector<WorkerRequest>(startable - std::min(startable, demand.idle_workers.size()));
}

Placements HostPlacer::place(const Demand& demand) {
  std::vector<Fit> startable = fit(demand, false);
  Placements placements{.others_wait = demand.waiting.size() > startable.size()};
  std::set<uint32_t> idle = demand.idle_workers;
  startable.resize(std::min(startable.size(), idle.size()));
  // A worker's warm process is tied to its CPUs and GPUs, so those go to the worker that had them last.
  for (const bool needs_same : {true, false}) {
    std::erase_if(startable, [&](Fit& job) {
      const Devices devices{job.allocation.cpus, names_of(job.allocation.gpus)};
      const auto worker = std::ranges::find_if(
          idle, [&](uint32_t index) { return !needs_same || last_devices_[index] == devices; });
      if (worker == idle.end()) return false;
      last_devices_[*worker] = devices;
      placements.matches.push_back({job.position, idle.extract(worker).value(), std::move(job.allocation)});
      return true;
    });
  }
  std::ranges::sort(placements.matches, {}, &Placements::Match::position);
  return placements;
}

std::vector<Waiting> HostPlacer::explain_waits(const Demand& demand) const {
  std::vector<Waiting> waits;
  for (const Fit& found : fit(demand, true)) {
    const Job& job = demand.waiting.at(found.position);
    waits.push_back({job.trial.id, describe_wait(found.wait.value_or(WaitReason::turn), job.needs)});
  }
  return waits;
}

}  // namespace onward
