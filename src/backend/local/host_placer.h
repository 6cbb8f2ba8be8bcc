#pragma once

#include <functional>

#include "backend/local/gpu_occupancy.h"
#include "backend/local/host_sharing.h"
#include "backend/local/last_devices.h"
#include "scheduler/placer.h"

namespace onward {

// Places jobs on this machine's CPUs, GPUs and memory, and asks for one worker for each job that can start.
// Later jobs may overtake one that does not fit, but not onto the resources that the first such job waits
// for, so small jobs never starve a large one. It takes faulty GPUs out of use.
//
// A worker with a service keeps its slot and its resources between trials, and takes only that service's
// jobs. It is dismissed after the last, and frees them by exiting.
//
// The state must outlive it, and only the coordinator's thread may call it.
class HostPlacer final : public Placer {
 public:
  // The other users of the machine that the placer makes room for. Each member may be empty.
  struct Neighbours {
    std::unique_ptr<HostSharing> runs;
    std::unique_ptr<GpuOccupancy> strangers;
    std::function<void(const std::string&)> print;  // Tells the user that the whole run waits for them.
  };

  HostPlacer(const State& state, Capacity capacity, uint32_t parallel, Neighbours neighbours = {})
      : state_(state),
        capacity_(std::move(capacity)),
        parallel_(parallel),
        neighbours_(std::move(neighbours)) {}

  void on_event(const Event& event) override;
  std::vector<WorkerRequest> workers_to_add(const Demand& demand) const override;
  Placements place(const Demand& demand) override;
  std::vector<Waiting> explain_waits(const Demand& demand) const override;
  std::vector<uint64_t> impossible_jobs(const JobsInOrder& waiting) const override;
  bool avoid_filled_gpus(const Attempt& attempt) override;

 private:
  // Whether one job can start now, and with what.
  struct Fit {
    uint64_t position = 0;
    std::optional<WaitReason> wait;  // It is absent if the job can start.
    Allocation allocation;
    std::optional<uint32_t> worker;  // It is set if the job's service is running there.
    std::string other_runs;          // The words that say which runs it waits for, if any.
  };

  // Returns the indexes of the workers that have a service but no attempt.
  std::vector<uint32_t> idle_services() const;
  // Returns the idle workers that have no service.
  std::set<uint32_t> free_workers(const Demand& demand) const;

  // Returns what each worker holds, for an attempt or for a service.
  HostSharing::Holdings holdings() const;
  // Returns the machine with only this run's holdings.
  ResourcePool pool_of(const HostSharing::Holdings& held) const;
  OtherRuns other_runs() const;

  // Returns the next job of each idle service, whether or not it is ready.
  std::vector<Fit> fit_to_services(const Demand& demand) const;
  // Returns the jobs that can start or, with `explain`, all jobs.
  std::vector<Fit> fit(const Demand& demand, bool explain) const;
  // Gives each job that can start a worker, as far as there are idle ones.
  Placements match(const Demand& demand);
  void take_out_of_use(const Gpu& gpu);

  // These are in host_placer_sharing.cpp.
  void observe_neighbours(const Demand& demand);
  // Claims the matches from the other runs, and drops them if one of those was quicker.
  void share(HostSharing& sharing, const Demand& demand, Placements& placements);
  // Returns what the run would start beyond the matches if it had the machine to itself.
  std::optional<ClaimRequest> request(const Demand& demand, const Placements& placements) const;
  void report_wait(const Demand& demand, const Placements& placements);

  const State& state_;
  Capacity capacity_;
  uint32_t parallel_;
  Neighbours neighbours_;
  Instant idle_since_ = kNever;  // Since then, jobs have waited and none has run.
  std::set<std::string> reported_waits_;
  LastDevices last_devices_;
  std::set<uint32_t> dismissed_;
  bool has_lost_gpus_ = capacity_.lost_gpus > 0;
};

}  // namespace onward
