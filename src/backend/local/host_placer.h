#pragma once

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
  HostPlacer(const State& state, Capacity capacity, uint32_t parallel)
      : state_(state), capacity_(std::move(capacity)), parallel_(parallel) {}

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
  };

  // Returns the indexes of the workers that have a service but no attempt.
  std::vector<uint32_t> idle_services() const;
  // Returns the idle workers that have no service.
  std::set<uint32_t> free_workers(const Demand& demand) const;

  // Returns the jobs that can start or, with `explain`, all jobs.
  std::vector<Fit> fit(const Demand& demand, bool explain) const;
  void take_out_of_use(const Gpu& gpu);

  const State& state_;
  Capacity capacity_;
  uint32_t parallel_;
  using Devices = std::pair<std::vector<uint32_t>, Strings>;  // The CPUs, and the names of the GPUs.
  std::map<uint32_t, Devices> last_devices_;                  // The key is the worker.
  std::set<uint32_t> dismissed_;
  bool has_lost_gpus_ = capacity_.lost_gpus > 0;
};

}  // namespace onward
