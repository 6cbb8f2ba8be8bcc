#include "backend/pilots/pilot_placer.h"

#include <algorithm>
#include <iterator>

namespace onward {
namespace {

// A spare pilot is kept for a moment, because a new one would have to queue and work may be about to come.
constexpr Duration kSparePilotTimeout = std::chrono::seconds(2);

Allocation allocation_on(const WorkerAdded& pilot, const Job& job) {
  Allocation allocation{job.needs};
  allocation.gpus = pilot.gpus;
  if (!allocation.gpus.empty()) allocation.node = pilot.node;
  return allocation;
}

}  // namespace

// Hands out pilots by their shape, the oldest first.
class PilotsByShape {
 public:
  void add(const Shape& shape, uint32_t worker) { workers_.emplace(shape, worker); }

  std::optional<uint32_t> take(const Shape& shape) {
    const auto found = workers_.lower_bound(shape);
    if (found == workers_.end() || found->first != shape) return std::nullopt;
    return workers_.extract(found).mapped();
  }

  void empty_into(std::vector<uint32_t>& workers) const {
    for (const auto& [shape, worker] : workers_) workers.push_back(worker);
  }

 private:
  std::multimap<Shape, uint32_t> workers_;
};

// The live pilots during one decision.
struct PilotPlacer::Pilots {
  // A pilot that is running the service of a waiting job.
  struct WithService {
    uint32_t worker = 0;
    SharedJob* shared = nullptr;
  };

  PilotsByShape idle;  // These have a batch job to themselves.
  PilotsByShape queued;
  std::deque<SharedJob> shared;
  std::map<uint64_t, WithService> with_service;  // The key is the job's position.
  int64_t room = 0;                              // How many more trials `parallel` allows.
  int64_t room_for_pilots = 0;
  int64_t nodes = 0;                 // Those of all live pilots.
  std::vector<const Job*> unserved;  // These are ready, but no running pilot can take them.
  std::vector<const Job*> not_ready;
};

PilotPlacer::PilotPlacer(const State& state, PilotSettings settings)
    : state_(state), settings_(std::move(settings)), durations_(state), health_(settings_.max_jobs) {
  for (const WorkerState& worker : state.workers()) {
    if (!worker.added.pilot || !worker.added.pilot->shape.slots.is_shared()) continue;
    if (worker.gone) closed_.insert(worker.added.pilot->token);
    note_capacity(worker.added);
  }
}

void PilotPlacer::note_capacity(const WorkerAdded& worker) {
  const Pilot pilot = worker.as_pilot();
  if (!worker.capacity || !pilot.shape.slots.whole_node || pilot.terms != settings_.terms) return;
  last_node_[pilot.shape.gpus > 0] = *worker.capacity;
  least_node_memory_ =
      std::min(worker.capacity->memory_bytes, least_node_memory_.value_or(worker.capacity->memory_bytes));
}

// A job that asks for all of a node's memory cannot also say how much that must be. A trial that some nodes
// are too small for therefore gets a job of its own, for which the cluster finds a node or says that it has
// none.
Shape PilotPlacer::shape_of(const Job& job) const {
  const bool may_not_fit = least_node_memory_ && job.needs.memory_bytes > *least_node_memory_;
  return may_not_fit ? Shape::of(job.needs) : settings_.shape_for(job.needs);
}

void PilotPlacer::on_gone(const WorkerGone& gone) {
  const WorkerAdded& worker =
      std::find_if(state_.workers().rbegin(), state_.workers().rend(), [&](const WorkerState& any) {
        return any.added.worker == gone.worker;
      })->added;
  if (worker.as_pilot().shape.slots.is_shared()) closed_.insert(worker.as_pilot().token);
  // A batch job's ending counts once, however many workers it had.
  if (worker.has_joined()) return;
  health_.on_worker_gone(gone.ending);
  if (gone.ending.reason == JobEndReason::failed_to_start) {
    warnings_.push_back("a job did not start: " + gone.ending.explanation);
  }
}

void PilotPlacer::on_event(const Event& event) {
  if (const auto* arrived = std::get_if<WorkerArrived>(&event)) {
    health_.on_arrival();
    const auto live = state_.live_workers().find(arrived->worker);
    if (live != state_.live_workers().end()) note_capacity(state_.workers()[live->second].added);
  }
  if (const auto* gone = std::get_if<WorkerGone>(&event)) on_gone(*gone);
  if (const auto* ended = std::get_if<Ended>(&event)) {
    const Trial& trial = *state_.find(ended->trial);
    durations_.on_end(trial);
    health_.on_end(*ended, state_.worker_of(trial.attempts[ended->attempt - 1]));
  }
  for (const auto& [node, fault] : health_.excluded()) {
    if (!reported_nodes_.insert(node).second) continue;
    warnings_.push_back(fmt::format("node {} is excluded until the next start: {}", node, fault));
  }
}

bool PilotPlacer::can_use(const WorkerState& worker) const {
  return worker.added.pilot && worker.added.pilot->terms == settings_.terms && !worker.leaving &&
         !worker.has_moved_attempt && !health_.excluded().contains(worker.added.node) &&
         !closed_.contains(worker.added.pilot->token);
}

uint32_t PilotPlacer::slots_for(const Job& job) const {
  const Shape shape = shape_of(job);
  if (isolation_of(job, state_) == Isolation::on_host) return 1;
  if (!shape.slots.whole_node) return shape.slots.count;
  // Until a node has been seen, it is better to queue too many jobs than to queue a second time.
  const auto node = last_node_.find(shape.gpus > 0);
  return node == last_node_.end() ? 1 : trials_that_fit(job.needs, node->second);
}

size_t PilotPlacer::points_to_draw(size_t free_slots) const {
  if (!settings_.slots.whole_node) return free_slots;
  const size_t slots = size_t{settings_.max_jobs} * last_slots_;
  return std::min(free_slots, slots > state_.busy_workers() ? slots - state_.busy_workers() : 1);
}

void PilotPlacer::survey(const JobsInOrder& waiting, Pilots& pilots, Plan& plan) const {
  std::map<std::string_view, std::vector<uint32_t>> batch_jobs;  // The key is the name of the first worker.
  for (const auto& [name, index] : state_.live_workers()) {
    const WorkerAdded& added = state_.workers()[index].added;
    if (added.pilot) batch_jobs[added.has_joined() ? added.pilot->joins : name].push_back(index);
  }
  pilots.room = settings_.parallel - static_cast<int64_t>(state_.busy_workers());
  pilots.room_for_pilots = settings_.max_jobs - std::ssize(batch_jobs);
  for (auto& [name, workers] : batch_jobs) {
    std::ranges::sort(workers);
    const WorkerAdded& first = state_.workers()[workers.front()].added;
    pilots.nodes += first.as_pilot().shape.nodes;
    const bool is_usable =
        std::ranges::all_of(workers, [&](uint32_t index) { return can_use(state_.workers()[index]); });
    SharedJob* shared = is_usable && first.capacity ? &pilots.shared.emplace_back(state_, workers) : nullptr;
    for (const uint32_t index : workers) {
      const WorkerState& worker = state_.workers()[index];
      if (!worker.open.empty() || worker.leaving) continue;
      if (!is_usable) {
        plan.spare.push_back(index);
        continue;
      }
      const auto job =
          worker.service_allocation.service == 0 ? waiting.end() : job_for_service(worker, waiting, state_);
      if (job != waiting.end() && pilots.with_service.insert({job->first, {index, shared}}).second) {
        if (shared) shared->keep_for_service(index);
      } else if (!shared) {
        (first.is_queued() ? pilots.queued : pilots.idle).add(first.as_pilot().shape, index);
      }
    }
  }
}

void PilotPlacer::provide_for_unserved(Pilots& pilots, Plan& plan) const {
  std::map<Shape, uint32_t> free_slots;  // of the pilots that it has counted on so far
  const auto find_slot = [&](const Job& job, bool may_ask) {
    const Shape shape = shape_of(job);
    const uint32_t slots = slots_for(job);
    if (slots > 1 && free_slots[shape] > 0) {
      --free_slots[shape];
      return true;
    }
    if (!may_ask && !pilots.queued.take(shape)) return false;
    if (may_ask) plan.wanted.push_back(shape);
    free_slots[shape] += slots - 1;
    return true;
  };
  std::vector<const Job*> left = pilots.unserved;
  for (const bool may_ask : {false, true}) {
    std::erase_if(left, [&](const Job* job) {
      const bool has_slot = pilots.room > 0 && find_slot(*job, may_ask);
      pilots.room -= has_slot ? 1 : 0;
      return has_slot;
    });
  }
  const auto first_too_many = std::ranges::find_if(plan.wanted, [&](const Shape& shape) {
    const bool is_alone = pilots.nodes == 0;
    pilots.nodes += shape.nodes;
    return pilots.room_for_pilots-- <= 0 ||
           (settings_.max_nodes && pilots.nodes > *settings_.max_nodes && !is_alone);
  });
  plan.is_short_of_room = first_too_many != plan.wanted.end();
  plan.wanted.erase(first_too_many, plan.wanted.end());
}

void PilotPlacer::match_running(const Demand& demand, Pilots& pilots, Plan& plan) const {
  const JobsInOrder& waiting = demand.waiting;
  for (const auto& [position, pilot] : pilots.with_service) {
    const Job& job = waiting.at(position);
    if (pilots.room-- <= 0 || demand.readiness.obstacle(job, demand.now)) continue;
    const WorkerState& worker = state_.workers()[pilot.worker];
    plan.matches.push_back({position, pilot.worker,
                            pilot.shared ? worker.service_allocation : allocation_on(worker.added, job)});
  }
  // A running pilot takes any job that it can, however far down the order, since a new one must queue.
  for (const auto& [key, waiting_job] : waiting) {
    if (pilots.room <= 0 || pilots.unserved.size() > settings_.parallel + overtaking_range()) break;
    const uint64_t position = key;
    const Job& job = waiting_job;
    if (pilots.with_service.contains(position)) continue;
    const Isolation alone = pilots.shared.empty() ? Isolation::no : isolation_of(job, state_);
    if (demand.readiness.obstacle(job, demand.now)) {
      pilots.not_ready.push_back(&job);
    } else if (const auto worker = pilots.idle.take(shape_of(job))) {
      plan.matches.push_back({position, *worker, allocation_on(state_.workers()[*worker].added, job)});
      --pilots.room;
    } else if (std::ranges::any_of(pilots.shared,
                                   [&](SharedJob& any) { return any.take(position, job.needs, alone); })) {
      --pilots.room;
    } else {
      for (SharedJob& shared : pilots.shared) {
        if (shared.reserve(job.needs, alone)) break;
      }
      pilots.unserved.push_back(&job);
    }
  }
  for (const SharedJob& shared : pilots.shared) {
    std::ranges::move(shared.matches(last_devices_), std::back_inserter(plan.matches));
    plan.to_join.insert(plan.to_join.end(), shared.missing_workers(), shared.workers().front());
  }
}

void PilotPlacer::find_spare(Pilots& pilots, Plan& plan) const {
  // A job that cannot start yet keeps a pilot, but is not worth a new one.
  std::vector<const Job*>& not_ready = pilots.not_ready;
  if (plan.is_short_of_room) not_ready.clear();
  for (const SharedJob& shared : pilots.shared) {
    if (!shared.is_idle()) continue;
    uint32_t kept_for = 0;
    std::erase_if(not_ready, [&](const Job* job) {
      const bool keeps = kept_for < slots_for(*job) && shared.could_run(job->needs);
      kept_for += keeps ? 1 : 0;
      return keeps;
    });
    if (kept_for == 0) std::ranges::copy(shared.workers(), std::back_inserter(plan.spare));
  }
  for (const Job* job : not_ready) {
    if (!pilots.idle.take(shape_of(*job))) pilots.queued.take(shape_of(*job));
  }
  pilots.idle.empty_into(plan.spare);
  pilots.queued.empty_into(plan.spare);
}

PilotPlacer::Plan PilotPlacer::plan(const Demand& demand) const {
  Plan plan;
  Pilots pilots;
  survey(demand.waiting, pilots, plan);
  match_running(demand, pilots, plan);
  provide_for_unserved(pilots, plan);
  find_spare(pilots, plan);
  return plan;
}

std::vector<uint32_t> PilotPlacer::to_dismiss(const Plan& plan, Instant now) {
  std::vector<uint32_t> dismissed;
  std::map<uint32_t, Instant> still_spare;
  for (const uint32_t index : plan.spare) {
    const Instant since = spare_since_.contains(index) ? spare_since_.at(index) : now;
    if (plan.is_short_of_room || now - since >= kSparePilotTimeout || !can_use(state_.workers()[index])) {
      dismissed.push_back(index);
    } else {
      still_spare[index] = since;
    }
  }
  spare_since_ = std::move(still_spare);
  return dismissed;
}

std::vector<WorkerRequest> PilotPlacer::workers_to_add(const Demand& demand) const {
  Strings excluded;
  for (const auto& [node, fault] : health_.excluded()) excluded.push_back(node);
  std::vector<WorkerRequest> requests;
  const Plan planned = plan(demand);
  for (const Shape& shape : planned.wanted) requests.push_back({shape, excluded});
  for (const uint32_t first : planned.to_join) requests.push_back({.joins = first});
  return requests;
}

Placements PilotPlacer::place(const Demand& demand) {
  const Plan planned = plan(demand);
  if (!demand.waiting.empty()) last_slots_ = slots_for(demand.waiting.begin()->second);
  for (const Placements::Match& match : planned.matches) last_devices_.remember(match);
  return {planned.matches, demand.waiting.size() > planned.matches.size(), to_dismiss(planned, demand.now)};
}

std::vector<Waiting> PilotPlacer::explain_waits(const Demand& demand) const {
  constexpr size_t kListedBeyondSlots = 128;
  // Pods that cannot be scheduled count against the limit too, which is easy to miss.
  const std::string limit = settings_.are_pods && plan(demand).is_short_of_room ? ", within max_pods" : "";
  std::vector<Waiting> waits;
  for (const auto& [position, job] : demand.waiting) {
    if (waits.size() == settings_.parallel + kListedBeyondSlots) break;
    const auto obstacle = demand.readiness.obstacle(job, demand.now);
    waits.push_back({job.trial.id, obstacle ? describe_wait(*obstacle, job.needs)
                                            : fmt::format("a {} of {}{}", settings_.job_noun,
                                                          shape_of(job).describe(), limit)});
  }
  return waits;
}

std::optional<Allocation> PilotPlacer::allocation_in_queue(const Job& job, const WorkerState& worker) const {
  if (!can_use(worker)) return std::nullopt;
  const Shape shape = worker.added.as_pilot().shape;
  if (shape.slots.is_shared()) {
    const Allocation& held = state_.find(worker.open.back().trial)->attempts.back().allocation();
    return held.needs == job.needs ? std::optional(held) : std::nullopt;
  }
  return shape == shape_of(job) ? std::optional(allocation_on(worker.added, job)) : std::nullopt;
}

}  // namespace onward
