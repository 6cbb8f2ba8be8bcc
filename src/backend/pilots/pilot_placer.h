#pragma once

#include <map>
#include <utility>
#include <vector>

#include "backend/pilots/duration_estimator.h"
#include "backend/pilots/node_health.h"
#include "backend/pilots/shared_job.h"
#include "scheduler/placer.h"

namespace onward {

// The settings of a PilotPlacer.
struct PilotSettings {
  std::string backend;   // The name of the back end that submits the pilots.
  std::string job_noun;  // What messages call a pilot, such as "Slurm job".
  uint64_t terms = 0;    // A pilot with another Pilot::terms only finishes what it has.
  uint32_t max_jobs = 1;
  uint32_t parallel = 1;
  Slots slots;
  bool are_pods = false;  // See Shape::of_pods.
  std::optional<uint32_t>
      max_nodes;  // All jobs together have at most this many, unless one has more by itself.

  Shape shape_for(const ResourceRequest& needs) const {
    return are_pods ? Shape::of_pods(needs) : Shape::of(needs, slots);
  }
};

// Places jobs on a cluster, whose workers are pilots: batch jobs that wait in the cluster's queue, and then
// run one trial after another. It decides which pilot takes which job, which pilots to ask for, and which to
// dismiss. A pilot takes only jobs of the shape that it was submitted for. A job whose service is running
// goes to that pilot.
//
// With several slots, a batch job gains a worker whenever one more trial fits in it; see SharedJob. It takes
// no more trials once any of its workers is leaving or gone, and is dismissed only as a whole.
//
// The state must outlive it, and only the coordinator's thread may call it.
class PilotPlacer final : public Placer {
 public:
  PilotPlacer(const State& state, PilotSettings settings);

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
  size_t points_to_draw(size_t free_slots) const override;
  std::string blocker() const override { return health_.blocker(); }
  Strings take_warnings() override { return std::exchange(warnings_, {}); }

 private:
  struct Plan {
    std::vector<Placements::Match> matches;
    std::vector<Shape> wanted;      // The pilots to ask for.
    std::vector<uint32_t> to_join;  // The first worker of a shared job, once for each worker to add to it.
    std::vector<uint32_t> spare;    // The idle or queued pilots for which there is no job.
    bool is_short_of_room =
        false;  // Whether a limit on jobs or nodes keeps it from asking for all that it wants.
  };

  struct Pilots;

  Plan plan(const Demand& demand) const;
  // Sorts the live pilots by what they can take. The idle ones that can take nothing become spare.
  void survey(const JobsInOrder& waiting, Pilots& pilots, Plan& plan) const;
  // Gives each job that is ready to a running pilot that can take it, and notes the others in `pilots`.
  void match_running(const Demand& demand, Pilots& pilots, Plan& plan) const;
  // Counts on queued pilots for the jobs that no running one can take, and asks for new ones for the rest.
  void provide_for_unserved(Pilots& pilots, Plan& plan) const;
  // Keeps a pilot for each job that cannot start yet, and makes the remaining ones spare.
  void find_spare(Pilots& pilots, Plan& plan) const;
  Shape shape_of(const Job& job) const;
  // Returns how many such jobs a new pilot is expected to run at once.
  uint32_t slots_for(const Job& job) const;
  void note_capacity(const WorkerAdded& worker);
  void on_gone(const WorkerGone& gone);
  // Returns the spare pilots that have been spare for a while, or that are in the way of others.
  std::vector<uint32_t> to_dismiss(const Plan& plan, Instant now);
  bool can_use(const WorkerState& worker) const;

  const State& state_;
  PilotSettings settings_;
  DurationEstimator durations_;
  NodeHealth health_;
  std::map<uint32_t, Instant> spare_since_;
  std::set<std::string> closed_;        // The tokens of the shared jobs that have lost a worker.
  std::map<bool, Capacity> last_node_;  // What the last whole node had, by whether it was asked for GPUs.
  std::optional<uint64_t> least_node_memory_;  // Among the whole nodes so far.
  uint32_t last_slots_ = 1;                    // What slots_for() last gave for the first waiting job.
  LastDevices last_devices_;
  std::set<std::string> reported_nodes_;
  Strings warnings_;
};

}  // namespace onward
