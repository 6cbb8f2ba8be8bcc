#pragma once

#include "core/backlog.h"
#include "core/capacity.h"
#include "core/ledger.h"
#include "search/random.h"
#include "spec/spec.h"

namespace onward {

// PBT over the trials of one scenario that a run has in hand. All that it goes by is in the state, so after a
// crash it simply makes the decisions that are due.
class Population {
 public:
  Population(const Scenario& scenario, const Pbt& rules, const Capacity& capacity, Ledger& ledger)
      : scenario_(scenario), rules_(rules), capacity_(capacity), ledger_(ledger) {}

  struct Decisions {
    std::vector<TrialId> changed;  // their parameters, or their place in the queue
    std::vector<TrialId> halted;
  };

  Decisions decide(const Backlog& backlog, bool has_free_slot);

  bool awaits_ranking(const Trial& trial) const { return is_due(trial); }
  // Where to pause an attempt that starts now. 0 if it may well keep its slot, and so should not pay for a
  // restart.
  int64_t stop_step_for(const Trial* trial, bool others_wait) const;

 private:
  bool is_due(const Trial& trial) const;
  std::optional<double> cost_of(const Trial& trial) const;
  void rank(const std::vector<const Trial*>& due, const std::vector<const Trial*>& members,
            Decisions& decisions);
  // A change of the donor's parameters that the spec allows and the machine can run, or else none.
  std::string mutated(const std::string& donors, uint32_t repeat, Random& random) const;
  void halt(const Trial& trial, std::string reason, Decisions& decisions);

  const Scenario& scenario_;
  const Pbt& rules_;
  const Capacity& capacity_;
  Ledger& ledger_;
};

}  // namespace onward
