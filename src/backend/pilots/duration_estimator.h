#pragma once

#include <map>
#include <unordered_map>

#include "scheduler/jobs.h"

namespace onward {

// Estimates how long a trial may take from the trials that have finished, so that no pilot starts one that it
// cannot finish within its time limit. The state must outlive it, and only the coordinator's thread may call
// it.
class DurationEstimator {
 public:
  explicit DurationEstimator(const State& state);

  void on_end(const Trial& trial);
  // Returns zero for a trial that saves checkpoints, and if there is nothing to go by.
  Duration of(const Job& job, const LaunchSpec& launch_spec) const;

 private:
  const State& state_;
  std::unordered_map<uint64_t, Duration> longest_of_cell_;
  std::map<std::string, Duration> longest_of_scenario_;
};

}  // namespace onward
