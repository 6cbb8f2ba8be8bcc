#pragma once

#include <functional>
#include <map>
#include <unordered_map>
#include <vector>

#include "backend/resource_pool.h"
#include "scheduler/jobs.h"

namespace onward {

struct Verdict {
  uint64_t position = 0;
  std::optional<WaitReason> wait;  // absent: it can start, with the grant
  Allocation allocation;
};

// Says which waiting jobs can start now, and with what. Later jobs may overtake one that does not fit, but
// not onto what the first such job is waiting for, so a large job is never starved by small ones.
class HostPlacer {
 public:
  HostPlacer(const State& state, Capacity capacity, uint32_t parallel)
      : state_(state), capacity_(std::move(capacity)), parallel_(parallel) {}

  void take_out_of_use(const Gpu& gpu);
  size_t gpus_in_use() const { return capacity_.gpus.size(); }
  bool has_enough_gpus_for(const Job& job) const {
    return job.needs.gpu_shares.value_or(0) <= capacity_.gpus.size() * kWhole;
  }
  void wait_while(std::function<bool(const Trial&)> waits_for_population) {
    waits_for_population_ = std::move(waits_for_population);
  }
  void hold_back(TrialId trial, Instant until) { held_back_[trial] = until; }

  // What it waits for, other than room.
  std::optional<WaitReason> not_ready(const Job& job, Instant now) const;
  // With `explain`, every job gets a verdict; otherwise only those that can start.
  std::vector<Verdict> judge(const std::map<uint64_t, Job>& waiting, Instant now, bool explain) const;

  // Whether it may be queued behind a running trial, which is only for one that needs nothing and waits for
  // nothing.
  bool may_queue(const Job& job, Instant now) const {
    return job.may_queue && isolation_of(job) == Isolation::no && !not_ready(job, now);
  }

 private:
  Isolation isolation_of(const Job& job) const;

  const State& state_;
  Capacity capacity_;
  uint32_t parallel_;
  std::unordered_map<TrialId, Instant> held_back_;
  std::function<bool(const Trial&)> waits_for_population_;
};

}  // namespace onward
