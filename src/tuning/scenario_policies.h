#pragma once

#include <map>
#include <set>

#include "tuning/trial_policy.h"

namespace onward {

// Holds the trial policy of each scenario that has one, and records the policies' verdicts on scores.
// The spec and the recorder must outlive it. Only the coordinator's thread may call it.
class ScenarioPolicies {
 public:
  using ByScenario = std::map<std::string, std::unique_ptr<TrialPolicy>, std::less<>>;

  // `spec` may be null, and then there are no policies.
  ScenarioPolicies(const Spec* spec, const Capacity& capacity, EventRecorder& recorder);

  const ByScenario& all() const { return policies_; }
  // Returns null if the scenario has no policy.
  TrialPolicy* of(std::string_view scenario) const;
  // Returns whether the trials of any scenario pause to share the slots.
  bool any_shares_slots() const { return any_shares_slots_; }

  // Passes a score to its trial's policy, and records the verdict if the trial must stop. Returns true if the
  // caller must then cancel the trial's running attempt.
  bool judge(const Marked& marked);
  // Judges the scores that were reported while no coordinator ran. They are recorded, but not yet written.
  void judge_missed_scores();
  // Must be told of each attempt that has ended.
  void on_end(const Ended& ended);
  // Returns why a policy cannot work, once two trials have given it no score and none has given it one.
  const std::string& blocker() const { return blocker_; }

 private:
  EventRecorder& recorder_;
  ByScenario policies_;
  bool any_shares_slots_ = false;
  std::map<std::string, TrialId> unscored_;  // The first trial of each scenario that gave no score.
  std::set<std::string> scored_;             // The scenarios that are known to have had a score.
  std::string blocker_;
};

}  // namespace onward
