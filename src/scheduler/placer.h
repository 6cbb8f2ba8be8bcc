#pragma once

#include <set>
#include <vector>

#include "model/messages.h"
#include "scheduler/job_readiness.h"

namespace onward {

// What the scheduler wants placed at one moment.
struct Demand {
  const JobsInOrder& waiting;
  const std::set<uint32_t>& idle_workers;  // Indexes into State::workers.
  const JobReadiness& readiness;
  Instant now;
  bool more_jobs_follow = false;  // Whether jobs may be added to `waiting` with no new event.
};

// Asks a back end for one more worker. A local worker needs none of the fields.
struct WorkerRequest {
  Shape shape;
  Strings excluded_nodes;
  // The first worker of a running job, if the new one is to start in that job.
  std::optional<uint32_t> joins;
};

// A placer's answer to a Demand.
struct Placements {
  struct Match {
    uint64_t position = 0;  // The job's key in Demand::waiting.
    uint32_t worker = 0;
    Allocation allocation;
  };

  std::vector<Match> matches;
  bool others_wait = false;          // Whether some waiting job cannot start now.
  std::vector<uint32_t> to_dismiss;  // The workers that are no longer needed.
};

// Decides how many workers a run needs, and which worker takes which job with which resources. Each back end
// brings its own placer, so the scheduler knows no back end. The scheduler may ignore an answer, so a placer
// learns what really happened only from the run's state and from events.
//
// A placer does no I/O and reads no clock. Only the coordinator's thread may call it.
class Placer {
 public:
  virtual ~Placer() = default;

  // Is told of each event that comes from a worker or a back end, after the state has changed.
  virtual void on_event(const Event& event) = 0;

  virtual std::vector<WorkerRequest> workers_to_add(const Demand& demand) const = 0;
  virtual Placements place(const Demand& demand) = 0;
  // Returns what each of the first waiting jobs waits for.
  virtual std::vector<Waiting> explain_waits(const Demand& demand) const = 0;

  // Returns whether a worker of an earlier coordinator may be given new work.
  virtual bool adopts(const WorkerState& /*worker*/) const { return false; }
  // Returns what a short job holds if it is queued behind the worker's present one, or nothing if that worker
  // cannot take it.
  virtual std::optional<Allocation> allocation_in_queue(const Job& /*job*/,
                                                        const WorkerState& /*worker*/) const {
    return Allocation();
  }
  // Returns how long a job may take, so that a worker with less time left can hand it back. Zero is unknown.
  virtual Duration expected_duration(const Job& /*job*/, const LaunchSpec& /*launch_spec*/) const {
    return {};
  }
  // Returns how far down the launch order to look for a job that fits while earlier ones wait.
  virtual size_t overtaking_range() const { return 128; }
  // Returns how many points a search should have ready when this many slots are free. Later points are
  // better.
  virtual size_t points_to_draw(size_t /*free_slots*/) const { return 1; }

  // Returns the positions of the jobs that cannot run until faulty hardware is mended.
  virtual std::vector<uint64_t> impossible_jobs(const JobsInOrder& /*waiting*/) const { return {}; }
  // Is told of an attempt that ran out of memory on GPUs that other processes had filled. Returns true if it
  // has taken those GPUs out of use, so that the next attempt gets others.
  virtual bool avoid_filled_gpus(const Attempt& /*attempt*/) { return false; }
  // Returns why no more workers should be asked for. It is empty while they may be.
  virtual std::string blocker() const { return ""; }
  // Returns the warnings for the user that have come up since the last call.
  virtual Strings take_warnings() { return {}; }
};

// A placer that places nothing, for a coordinator that only stops or cancels what is running.
class NoPlacements final : public Placer {
 public:
  void on_event(const Event& /*event*/) override {}
  std::vector<WorkerRequest> workers_to_add(const Demand& /*demand*/) const override { return {}; }
  Placements place(const Demand& /*demand*/) override { return {}; }
  std::vector<Waiting> explain_waits(const Demand& /*demand*/) const override { return {}; }
};

}  // namespace onward
