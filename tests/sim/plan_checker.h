#pragma once

#include <map>
#include <set>

#include "run/run_plan.h"

namespace onward::sim {

// Checks what each start does to the trials that the run already has: an edit, --keep-results, --retry and
// --redo must run again exactly those that docs/spec.md and docs/commands.md say.
class PlanChecker {
 public:
  // Calls `plan.apply_to(run, at)`, and throws a Violation if the result is wrong. The plan must have been
  // made for `request`, and each start must have its own `at`.
  void apply_and_check(RunPlan& plan, const RunRequest& request, RunFolder& run, Timestamp at);

  // Returns whether the start at that time had a reason to run this finished trial again.
  bool may_reopen(Timestamp at, TrialId trial) const { return reopened_.contains({at, trial}); }

 private:
  void check_id(const PlannedTrial& planned);

  // An identity is the command, the parameters and the repeat, written out.
  std::map<std::string, TrialId> id_by_identity_;
  std::map<TrialId, std::string> identity_by_id_;
  std::set<std::pair<Timestamp, TrialId>> reopened_;
};

}  // namespace onward::sim
