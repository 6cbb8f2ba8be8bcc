#include "backend/pilots/pilot_placer.h"

#include <algorithm>

namespace onward {
namespace {

// A spare pilot is kept for a moment, because a new one would have to queue and work may be about to come.
constexpr Duration kSparePilotTimeout = std::chrono::seconds(2);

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

Allocation allocation_on(const WorkerAdded& pilot, const Job& job) {
  Allocation allocation{job.needs};
  allocation.gpus = pilot.gpus;
  if (!allocation.gpus.empty()) allocation.node = pilot.node;
  return allocation;
}

}  // namespace

void PilotPlacer::on_event(const Event& event) {
  if (std::holds_alternative<WorkerArrived>(event)) health_.on_arrival();
  if (const auto* gone = std::get_if<WorkerGone>(&event)) {
    health_.on_worker_gone(gone->ending);
    if (gone->ending.reason == JobEndReason::failed_to_start) {
      warnings_.push_back("a job did not start: " + gone->ending.explanation);
    }
  }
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
         !worker.has_moved_attempt && !health_.excluded().contains(worker.added.node);
}

PilotPlacer::Plan PilotPlacer::plan(const Demand& demand) const {
  const JobsInOrder& waiting = demand.waiting;
  Plan plan;
  PilotsByShape idle;
  PilotsByShape queued;
  std::map<uint64_t, uint32_t> with_service;  // the pilot that runs a job's service, by the job's position
  int64_t room = settings_.parallel;
  int64_t room_for_pilots = settings_.max_jobs;
  for (const auto& [name, index] : state_.live_workers()) {
    const WorkerState& worker = state_.workers()[index];
    const std::optional<Pilot>& pilot = worker.added.pilot;
    room_for_pilots -= pilot ? 1 : 0;
    if (!worker.open.empty()) {
      --room;
    } else if (pilot && can_use(worker)) {
      const auto job =
          worker.service_allocation.service == 0 ? waiting.end() : job_for_service(worker, waiting, state_);
      if (job != waiting.end() && with_service.emplace(job->first, index).second) continue;
      (worker.added.is_queued() ? queued : idle).add(pilot->shape, index);
    } else if (pilot && !worker.leaving) {
      plan.spare.push_back(index);
    }
  }

  for (const auto& [position, index] : with_service) {
    const Job& job = waiting.at(position);
    if (room-- <= 0 || demand.readiness.obstacle(job, demand.now)) continue;
    plan.matches.push_back({position, index, allocation_on(state_.workers()[index].added, job)});
  }
  // A running pilot takes any job of its shape, however far down the order, since a new one must queue.
  std::vector<Shape> unserved;
  std::vector<Shape> not_ready;
  for (auto next = waiting.begin(); next != waiting.end() && room > 0; ++next) {
    if (with_service.contains(next->first)) continue;
    const Shape shape = Shape::of(next->second.needs);
    if (demand.readiness.obstacle(next->second, demand.now)) {
      not_ready.push_back(shape);
    } else if (const auto worker = idle.take(shape)) {
      plan.matches.push_back(
          {next->first, *worker, allocation_on(state_.workers()[*worker].added, next->second)});
      --room;
    } else {
      unserved.push_back(shape);
    }
  }
  for (const Shape& shape : unserved) {
    if (room > 0 && queued.take(shape)) {
      --room;
    } else {
      plan.wanted.push_back(shape);
    }
  }
  const int64_t wanted = std::clamp<int64_t>(room, 0, std::ssize(plan.wanted));
  plan.is_short_of_room = wanted > std::max<int64_t>(room_for_pilots, 0);
  plan.wanted.resize(std::clamp<int64_t>(room_for_pilots, 0, wanted));
  // A job that cannot start yet keeps a pilot, but is not worth a new one.
  for (const Shape& shape : not_ready) {
    if (!plan.is_short_of_room && !idle.take(shape)) queued.take(shape);
  }
  idle.empty_into(plan.spare);
  queued.empty_into(plan.spare);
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
  for (const Shape& shape : plan(demand).wanted) requests.push_back({shape, excluded});
  return requests;
}

Placements PilotPlacer::place(const Demand& demand) {
  const Plan planned = plan(demand);
  return {planned.matches, demand.waiting.size() > planned.matches.size(), to_dismiss(planned, demand.now)};
}

std::vector<Waiting> PilotPlacer::explain_waits(const Demand& demand) const {
  constexpr size_t kListedBeyondSlots = 128;
  std::vector<Waiting> waits;
  for (const auto& [position, job] : demand.waiting) {
    if (waits.size() == settings_.parallel + kListedBeyondSlots) break;
    const auto obstacle = demand.readiness.obstacle(job, demand.now);
    waits.push_back({job.trial.id, obstacle ? describe_wait(*obstacle, job.needs)
                                            : fmt::format("a {} of {}", settings_.job_noun,
                                                          Shape::of(job.needs).describe())});
  }
  return waits;
}

std::optional<Allocation> PilotPlacer::allocation_in_queue(const Job& job, const WorkerState& worker) const {
  if (!can_use(worker) || worker.added.as_pilot().shape != Shape::of(job.needs)) return std::nullopt;
  return allocation_on(worker.added, job);
}

}  // namespace onward
