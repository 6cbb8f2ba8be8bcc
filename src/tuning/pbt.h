#pragma once

#include "model/capacity.h"
#include "model/event_recorder.h"
#include "scheduler/job_queue.h"
#include "spec/spec.h"
#include "tuning/samplers/random.h"

namespace onward {

// PBT over the trials of one scenario that a run has in hand. All that it goes by is in the state, so after a
// crash it simply makes the decisions that are due.
class PbtPolicy {
 public:
  PbtPolicy(const Scenario& scenario, const Pbt& rules, const Capacity& capacity, EventRecorder& recorder)
      : scenario_(scenario), rules_(rules), capacity_(capacity), recorder_(recorder) {}

  struct Decisions {
    std::vector<TrialId> changed;  // their parameters, or their place in the queue
    std::vector<TrialId> halted;
  };

  Decisions decide(const JobQueue& queue, bool has_free_slot);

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
  EventRecorder& recorder_;
};

}  // namespace onward
