#pragma once

#include <map>
#include <utility>
#include <vector>

#include "backend/pilots/duration_estimator.h"
#include "backend/pilots/node_health.h"
#include "scheduler/placer.h"

namespace onward {

// The settings of a PilotPlacer.
struct PilotSettings {
  std::string backend;   // The name of the back end that submits the pilots.
  std::string job_noun;  // What messages call a pilot, such as "Slurm job".
  uint64_t terms = 0;    // A pilot with another Pilot::terms only finishes what it has.
  uint32_t max_jobs = 1;
  uint32_t parallel = 1;
};

// Places jobs on a cluster, whose workers are pilots: batch jobs that wait in the cluster's queue, and then
// run one trial after another. It decides which pilot takes which job, which pilots to ask for, and which to
// dismiss. A pilot takes only jobs of the shape that it was submitted for. A job whose service is running
// goes to that pilot.
//
// The state must outlive it, and only the coordinator's thread may call it.
class PilotPlacer final : public Placer {
 public:
  PilotPlacer(const State& state, PilotSettings settings)
      : state_(state), settings_(std::move(settings)), durations_(state), health_(settings_.max_jobs) {}

  void on_event(const Event& event) override;
  std::vector<WorkerRequest> workers_to_add(const Demand& demand) const override;
  Placements place(const Demand& demand) override;
  std::vector<Waiting> explain_waits(const Demand& demand) const override;
  bool adopts(const WorkerState& worker) const override {
    return worker.added.backend_name() == settings_.backend;
  }
  std::optional<Allocation> allocation_in_queue(const Job& job, const WorkerState& worker) const override;
  Duration expected_duration(const Job& job, const LaunchSpec& launch_spec) const override {
    return durations_.of(job, launch_spec);
  }
  // A new pilot must queue, so it is worth looking far for a job that a running one can take.
  size_t overtaking_range() const override { return 1024; }
  // A point's shape must be known before a pilot can be queued for it.
  size_t points_to_draw(size_t free_slots) const override { return free_slots; }
  std::string blocker() const override { return health_.blocker(); }
  Strings take_warnings() override { return std::exchange(warnings_, {}); }

 private:
  struct Plan {
    std::vector<Placements::Match> matches;
    std::vector<Shape> wanted;      // The pilots to ask for.
    std::vector<uint32_t> spare;    // The idle or queued pilots for which there is no job.
    bool is_short_of_room = false;  // Whether `max_jobs` keeps it from asking for all that it wants.
  };

  Plan plan(const Demand& demand) const;
  // Returns the spare pilots that have been spare for a while, or that are in the way of others.
  std::vector<uint32_t> to_dismiss(const Plan& plan, Instant now);
  bool can_use(const WorkerState& worker) const;

  const State& state_;
  PilotSettings settings_;
  DurationEstimator durations_;
  NodeHealth health_;
  std::map<uint32_t, Instant> spare_since_;
  std::set<std::string> reported_nodes_;
  Strings warnings_;
};

}  // namespace onward
