#pragma once

#include <unordered_map>

#include "model/state.h"
#include "scheduler/jobs.h"
#include "spec/cells.h"

namespace onward {

// Decides which trials are not worth a launch: by `skip_if`, because they can never fit, or because a smaller
// cell has run out of memory.
class Skips {
 public:
  Skips(const std::vector<const Scenario*>& scenarios, const Capacity& capacity, const State& state);

  std::optional<Skip> judge(const Cell& cell, uint32_t repeat) const;

  // Call it for a trial that has ended as `oom`. True if that says anything about others.
  bool note_oom(const Trial& trial);
  std::optional<Skip> judge_by_oom(const TrialDef& trial) const;

 private:
  struct OutOfMemory {
    TrialId trial;
    Fields sizes;  // its monotonic parameters
  };

  const Scenario* scenario_named(std::string_view name) const;
  std::optional<Skip> judge_by_oom(const Scenario& scenario, const Fields& params) const;

  const std::vector<const Scenario*>& scenarios_;
  const Capacity& capacity_;
  std::unordered_map<uint64_t, std::vector<OutOfMemory>> ooms_;  // by what must be equal
};

}  // namespace onward
