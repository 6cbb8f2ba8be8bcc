#pragma once

#include "backend/local/last_devices.h"
#include "backend/local/resource_pool.h"
#include "scheduler/placer.h"

namespace onward {

// A whole node runs at most this many trials at once, and at most one for each CPU.
constexpr uint32_t kMaxSlotsOfNode = 128;

// Returns how many trials with these needs a shared job of this capacity runs at once. It is at least 1.
uint32_t trials_that_fit(const ResourceRequest& needs, const Capacity& capacity);

// Places trials on the CPUs, GPUs and memory of one running job with several slots, by the rules of a local
// machine. It is made for one decision, and the state must outlive it.
//
// A worker whose service is running keeps what that holds. It takes only a trial that needs the same, since
// the service's devices are free only once that worker has ended it.
class SharedJob {
 public:
  // `workers` are all those of the job, with the one that it was submitted for first.
  SharedJob(const State& state, std::vector<uint32_t> workers);
  SharedJob(const SharedJob&) = delete;
  SharedJob& operator=(const SharedJob&) = delete;

  // Sets a worker aside, because a waiting trial needs its service.
  void keep_for_service(uint32_t worker);
  // Takes the trial at this position of the queue if it can start now, and returns whether it did.
  bool take(uint64_t position, const ResourceRequest& needs, Isolation alone);
  // Keeps later trials off what this one waits for. It does so for only one, and returns whether it did.
  bool reserve(const ResourceRequest& needs, Isolation alone);
  // Returns whether such a trial could run here if nothing else did.
  bool could_run(const ResourceRequest& needs) const;

  const std::vector<uint32_t>& workers() const { return workers_; }
  // Returns whether it neither runs a trial nor has taken one.
  bool is_idle() const { return is_idle_; }
  // Returns how many more workers it needs for the trials that it has taken.
  size_t missing_workers() const { return taken_.size() - std::min(taken_.size(), free_workers_.size()); }
  // Returns a worker for each trial that it has taken, as far as it has workers.
  std::vector<Placements::Match> matches(const LastDevices& last_devices) const;

 private:
  const WorkerAdded& first() const { return state_.workers()[workers_.front()].added; }

  const State& state_;
  std::vector<uint32_t> workers_;
  Shape shape_;
  Capacity capacity_;
  ResourcePool pool_;
  size_t slots_;
  size_t used_slots_ = 0;
  std::vector<uint32_t> free_workers_;
  std::vector<uint32_t> with_service_;    // These are idle too.
  std::vector<Placements::Match> taken_;  // These have no worker yet.
  std::vector<Placements::Match> given_;  // These have one.
  std::vector<std::pair<ResourceRequest, Isolation>> refused_;
  bool has_reserved_ = false;
  bool is_idle_ = true;
};

}  // namespace onward
