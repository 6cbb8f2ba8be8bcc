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

std::vector<uint32_t> HostPlacer::idle_services() const {
  std::vector<uint32_t> indexes = state_.idle_services();
  std::erase_if(indexes, [&](uint32_t index) { return state_.workers()[index].added.pilot.has_value(); });
  return indexes;
}

std::set<uint32_t> HostPlacer::free_workers(const Demand& demand) const {
  std::set<uint32_t> workers = demand.idle_workers;
  for (const uint32_t index : idle_services()) workers.erase(index);
  std::erase_if(workers, [&](uint32_t index) { return dismissed_.contains(index); });
  return workers;
}

HostSharing::Holdings HostPlacer::holdings() const {
  HostSharing::Holdings held;
  for (const uint32_t index : idle_services()) held[index] = state_.workers()[index].service_allocation;
  for (const uint32_t index : state_.holders()) {
    held[index] = state_.find(state_.workers()[index].open.front().trial)->attempts.back().allocation();
  }
  return held;
}

ResourcePool HostPlacer::pool_of(const HostSharing::Holdings& held) const {
  ResourcePool pool(capacity_, state_.busy_workers() - state_.holders().size());
  for (const auto& [index, allocation] : held) pool.hold(allocation);
  return pool;
}

OtherRuns HostPlacer::other_runs() const {
  if (neighbours_.runs) return neighbours_.runs->others();
  return {{}, {}, 0};
}

std::vector<HostPlacer::Fit> HostPlacer::fit_to_services(const Demand& demand) const {
  std::vector<Fit> fits;
  for (const uint32_t index : idle_services()) {
    const WorkerState& worker = state_.workers()[index];
    const auto job = job_for_service(worker, demand.waiting, state_);
    if (job == demand.waiting.end() || !demand.idle_workers.contains(index) || dismissed_.contains(index)) {
      continue;
    }
    fits.push_back(
        {job->first, demand.readiness.obstacle(job->second, demand.now), worker.service_allocation, index});
  }
  return fits;
}

std::vector<HostPlacer::Fit> HostPlacer::fit(const Demand& demand, bool explain) const {
  std::vector<Fit> fits = fit_to_services(demand);
  std::set<uint64_t> served;
  for (const Fit& found : fits) served.insert(found.position);
  if (!explain) std::erase_if(fits, [](const Fit& found) { return found.wait.has_value(); });
  size_t busy = state_.busy_workers() + idle_services().size();
  if (busy >= parallel_ && !explain) return fits;
  const HostSharing::Holdings held = holdings();
  // Each pool has more than the one before: `own` has this run's trials, `in_use` the neighbours too, and
  // `reserved` also what is kept free for earlier trials and for the runs that are ahead.
  ResourcePool own = pool_of(held);
  ResourcePool in_use = own;
  OtherRuns others = other_runs();
  others.hold_claims(in_use);
  for (const auto& [index, allocation] : held) {
    others.add_own(allocation, load_of(allocation.needs, capacity_));
  }
  if (neighbours_.strangers) neighbours_.strangers->mark(in_use, demand.now);
  ResourcePool reserved = in_use;
  bool has_reserved = false;
  const auto explain_obstacle = [&](const Job& job, Isolation alone, Fit& found) {
    found.wait = own.obstacle(own.choose(job.needs, alone));
    if (found.wait) return;
    found.wait = in_use.obstacle(in_use.choose(job.needs, alone));
    if (found.wait == WaitReason::clean_gpus) return;
    const std::string names =
        found.wait ? others.describe_holders(*found.wait, capacity_) : others.describe_runs_ahead();
    if (!names.empty()) found.other_runs = (found.wait ? ", held by " : ", after ") + names;
    if (!found.wait) found.wait = names.empty() ? WaitReason::earlier_trial : WaitReason::turn;
  };
  std::set<TrialId> yet_to_warm;
  for (const auto& [position, job] : demand.waiting) {
    if (busy >= parallel_ && !explain) break;
    if (served.contains(position)) continue;
    others.reserve_for_runs_ahead(reserved);
    const Isolation alone = isolation_of(job, state_);
    Fit found{position, demand.readiness.obstacle(job, demand.now), reserved.choose(job.needs, alone)};
    if (job.warmed_by && yet_to_warm.contains(*job.warmed_by)) found.wait = WaitReason::warm_up;
    if (job.warmup > 0) yet_to_warm.insert(job.trial.id);
    if (!found.wait && reserved.obstacle(found.allocation)) {
      found.wait = WaitReason::turn;
      if (explain) explain_obstacle(job, alone, found);
      if (!std::exchange(has_reserved, true)) reserved.hold(found.allocation);
    }
    if (!found.wait && busy >= parallel_) found.wait = WaitReason::slot;
    if (!found.wait) {
      for (ResourcePool* pool : {&own, &in_use, &reserved}) pool->hold(found.allocation);
      others.add_own(found.allocation, load_of(job.needs, capacity_));
      ++busy;
    }
    if (!found.wait || explain) fits.push_back(std::move(found));
  }
  return fits;
}

std::vector<WorkerRequest> HostPlacer::workers_to_add(const Demand& demand) const {
  const size_t startable =
      std::ranges::count_if(fit(demand, false), [](const Fit& job) { return !job.worker; });
  return std::vector<WorkerRequest>(startable - std::min(startable, free_workers(demand).size()));
}

Placements HostPlacer::place(const Demand& demand) {
  if (!neighbours_.runs && !neighbours_.strangers) return match(demand);
  observe_neighbours(demand);
  Placements placements = match(demand);
  if (neighbours_.runs) share(*neighbours_.runs, demand, placements);
  report_wait(demand, placements);
  return placements;
}

Placements HostPlacer::match(const Demand& demand) {
  std::vector<Fit> startable = fit(demand, false);
  Placements placements{.others_wait = demand.waiting.size() > startable.size()};
  std::vector<Placements::Match> without_worker;
  for (Fit& job : startable) {
    (job.worker ? placements.matches : without_worker)
        .push_back({job.position, job.worker.value_or(0), std::move(job.allocation)});
  }
  for (const uint32_t index : idle_services()) {
    const bool is_needed = demand.more_jobs_follow || job_for_service(state_.workers()[index], demand.waiting,
                                                                      state_) != demand.waiting.end();
    if (!is_needed && dismissed_.insert(index).second) placements.to_dismiss.push_back(index);
  }
  for (Placements::Match& match :
       last_devices_.choose_workers(std::move(without_worker), free_workers(demand))) {
    last_devices_.remember(match);
    placements.matches.push_back(std::move(match));
  }
  std::ranges::sort(placements.matches, {}, &Placements::Match::position);
  return placements;
}

std::vector<Waiting> HostPlacer::explain_waits(const Demand& demand) const {
  std::vector<Waiting> waits;
  for (const Fit& found : fit(demand, true)) {
    const Job& job = demand.waiting.at(found.position);
    waits.push_back(
        {job.trial.id, describe_wait(found.wait.value_or(WaitReason::turn), job.needs) + found.other_runs});
  }
  return waits;
}

}  // namespace onward
