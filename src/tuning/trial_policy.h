#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "model/capacity.h"
#include "model/event_recorder.h"
#include "spec/spec.h"

namespace onward {

// The unfinished trials of one scenario that the scheduler has in its queue.
struct ActiveTrials {
  std::vector<TrialId> waiting;  // They are in launch order, and some may not be in the state yet.
  std::vector<TrialId> assigned;
  bool has_more = false;  // Whether the queue has yet to read more trials.
  bool has_free_slot = false;
};

// The trials about which a policy has just recorded something that the scheduler must act on.
struct PolicyDecisions {
  std::vector<TrialId> changed;  // Their parameters or their progress have changed.
  std::vector<TrialId> halted;   // Their running attempts must be ended.
};

// A policy's decision that a trial should stop.
struct StopVerdict {
  std::string reason;
  // The step at which the trial lost a comparison, or 0. With a step, the verdict holds even if the trial has
  // already exited, and its later scores no longer count.
  int64_t rung = 0;
};

// Decides when the trials of one scenario stop early, pause or take over from each other. ASHA and PBT are
// policies.
//
// A policy does no I/O and reads no clock. It must be able to rebuild all that it knows from the run's state,
// because a new one is made after every crash. Only the coordinator's thread may call it.
// tests/unit/policy_contract_test.cpp holds every policy to this contract.
class TrialPolicy {
 public:
  virtual ~TrialPolicy() = default;

  // Is told each score that a trial reports, and returns a verdict if the trial should stop. A score
  // that is not finite must stop it.
  virtual std::optional<StopVerdict> on_score(const Trial& trial, const StepScore& score) = 0;

  // Returns whether its trials pause to share the slots. Only then are the functions below used, and the
  // scheduler then keeps all of the scenario's trials in its queue.
  virtual bool shares_slots() const { return false; }
  // Records the decisions that are due. Called again with nothing new, it must record nothing.
  virtual PolicyDecisions decide(const ActiveTrials& /*trials*/) { return {}; }
  // Returns whether a waiting trial must not start yet.
  virtual bool holds_back(const Trial& /*trial*/) const { return false; }
  // Returns the step at which an attempt that starts now should pause, or 0 for none. `trial` is null before
  // its first attempt, and `others_wait` says whether other trials are waiting for a slot.
  virtual int64_t stop_step_for(const Trial* /*trial*/, bool /*others_wait*/) const { return 0; }
};

// What a policy is made with. All of it must outlive the policy.
struct PolicyContext {
  const Scenario& scenario;
  const Capacity& capacity;
  EventRecorder& recorder;
};

// Makes a policy, or returns null if the scenario does not ask for this kind.
using PolicyFactory = std::unique_ptr<TrialPolicy> (*)(const PolicyContext& context);

}  // namespace onward
