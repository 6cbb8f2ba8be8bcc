#include "backend/pilot_placer.h"

#include <algorithm>

namespace onward {
namespace {

// A place in Slurm's queue is dear, and work for it may be only a moment away.
constexpr Duration kSparePilotTimeout = std::chrono::seconds(2);

// Pilots by shape, the oldest first.
class Reserve {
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

}  // namespace

void PilotPlacer::notice(const Event& event) {
  if (std::holds_alternative<WorkerArrived>(event)) health_.note_arrival();
  if (const auto* gone = std::get_if<WorkerGone>(&event)) health_.note_death(gone->ending);
  if (const auto* ended = std::get_if<Ended>(&event)) {
    const Trial& trial = *state_.find(ended->trial);
    forecast_.note_end(trial);
    health_.note_end(*ended, state_.worker_of(trial.attempts[ended->attempt - 1]));
  }
}

bool PilotPlacer::can_use(const WorkerState& worker) const {
  return worker.added.pilot && worker.added.pilot->terms == limits_.terms && !worker.leaving &&
         !health_.excluded().contains(worker.added.node);
}

PilotPlacer::Plan PilotPlacer::plan(const std::map<uint64_t, Job>& waiting, Instant now) const {
  Plan plan;
  Reserve idle;
  Reserve queued;
  int64_t room = parallel_;
  int64_t room_for_pilots = limits_.max_jobs;
  for (const auto& [name, index] : state_.live_workers()) {
    const WorkerState& worker = state_.workers()[index];
    const std::optional<Pilot>& pilot = worker.added.pilot;
    room_for_pilots -= pilot ? 1 : 0;
    if (!worker.open.empty()) {
      --room;
    } else if (pilot && can_use(worker)) {
      (worker.added.is_queued() ? queued : idle).add(pilot->shape, index);
    } else if (pilot && !worker.leaving) {
      plan.spare.push_back(index);
    }
  }

  // A running pilot takes any job of its shape, however far down the order, since a new one must queue.
  std::vector<Shape> unserved;
  std::vector<Shape> not_ready;
  for (auto next = waiting.begin(); next != waiting.end() && room > 0; ++next) {
    const Shape shape = Shape::of(next->second.needs);
    if (placement_.not_ready(next->second, now)) {
      not_ready.push_back(shape);
    } else if (const auto worker = idle.take(shape)) {
      plan.matches.push_back({next->first, *worker});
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

Allocation PilotPlacer::allocation_for(const Job& job, const WorkerAdded& pilot) {
  Allocation allocation{job.needs};
  allocation.gpus = pilot.gpus;
  if (!allocation.gpus.empty()) allocation.node = pilot.node;
  return allocation;
}

}  // namespace onward
