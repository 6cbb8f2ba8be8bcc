#pragma once

#include <map>
#include <unordered_map>

#include "scheduler/jobs.h"

namespace onward {

// How long a trial may take, by those that have finished, so that no job starts one that it cannot finish.
class DurationEstimator {
 public:
  explicit DurationEstimator(const State& state);

  void note_end(const Trial& trial);
  Duration of(const Job& job, const LaunchSpec& launch_spec) const;

 private:
  const State& state_;
  std::unordered_map<uint64_t, Duration> longest_of_cell_;
  std::map<std::string, Duration> longest_of_scenario_;
};

}  // namespace onward
