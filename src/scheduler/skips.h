#pragma once

#include <unordered_map>

#include "model/state.h"
#include "scheduler/jobs.h"
#include "spec/cells.h"

namespace onward {

// Decides which trials are skipped: by `skip_if`, because they can never fit in the capacity, or because a
// smaller cell has run out of memory. The scenarios and the capacity must outlive it, and one thread at a
// time may use it.
class Skips {
 public:
  Skips(const std::vector<const Scenario*>& scenarios, const Capacity& capacity, const State& state);

  // Returns why a trial should be skipped, if it should.
  std::optional<Skip> judge(const Cell& cell, uint32_t repeat) const;

  // Records a trial that has ended as `oom`. Returns true if larger cells may now be skipped.
  bool on_oom(const Trial& trial);
  // Does what judge does, but only by the trials that ran out of memory.
  std::optional<Skip> judge_by_oom(const TrialDef& trial) const;

 private:
  struct OutOfMemory {
    TrialId trial;
    Fields sizes;  // The values of its monotonic parameters.
  };

  const Scenario* scenario_named(std::string_view name) const;
  std::optional<Skip> judge_by_oom(const Scenario& scenario, const Fields& params) const;

  const std::vector<const Scenario*>& scenarios_;
  const Capacity& capacity_;
  std::unordered_map<uint64_t, std::vector<OutOfMemory>> ooms_;  // The key is a hash of the other parameters.
};

}  // namespace onward
