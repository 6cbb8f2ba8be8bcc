#include "tuning/scenario_policies.h"

#include "tuning/policy_registry.h"

namespace onward {

ScenarioPolicies::ScenarioPolicies(const Spec* spec, const Capacity& capacity, EventRecorder& recorder)
    : recorder_(recorder) {
  if (!spec) return;
  for (const Scenario& scenario : spec->scenarios) {
    auto policy = make_policy({scenario, capacity, recorder});
    if (!policy) continue;
    any_shares_slots_ = any_shares_slots_ || policy->shares_slots();
    policies_[scenario.name] = std::move(policy);
  }
}

TrialPolicy* ScenarioPolicies::of(std::string_view scenario) const {
  const auto found = policies_.find(scenario);
  return found == policies_.end() ? nullptr : found->second.get();
}

bool ScenarioPolicies::judge(const Marked& marked) {
  const Trial* trial = recorder_.state().find(marked.trial);
  TrialPolicy* policy = trial ? of(trial->def.scenario) : nullptr;
  if (!policy || !trial->has_mark_at(marked.mark.step)) return false;
  const auto verdict = policy->on_score(*trial, marked.mark);
  if (!verdict || trial->tuning().halt) return false;
  if (trial->is_assigned()) {
    recorder_.record(Halted{marked.trial, Status::stopped, verdict->reason, verdict->rung});
    return true;
  }
  // A verdict at a rung races with the trial's exit, and must hold whichever comes first.
  const Attempt& attempt = trial->attempts.back();
  if (verdict->rung > 0 && attempt.result.wall && attempt.status != Status::stopped &&
      trial->status != Status::cancelled) {
    recorder_.record(Scored{.trial = marked.trial,
                            .status = Status::stopped,
                            .evidence = verdict->reason,
                            .rung = verdict->rung});
  }
  return false;
}

void ScenarioPolicies::on_end(const Ended& ended) {
  if (ended.result.score_problem.empty() || (ended.status != Status::ok && ended.status != Status::paused)) {
    return;
  }
  const std::string& scenario = recorder_.state().find(ended.trial)->def.scenario;
  // One trial proves nothing, because a script may exit at once for parameters that it cannot use.
  if (scored_.contains(scenario) || unscored_.emplace(scenario, ended.trial).first->second == ended.trial) {
    return;
  }
  for (const Trial& trial : recorder_.state().trials()) {
    const auto has_score = [](const Attempt& attempt) { return !attempt.marks.empty(); };
    if (trial.def.scenario != scenario || std::ranges::none_of(trial.attempts, has_score)) continue;
    scored_.insert(scenario);
    return;
  }
  blocker_ =
      fmt::format("no trial has given {} a score to decide by, so nothing more was started. Of trial {}: {}.",
                  of(scenario) && of(scenario)->shares_slots() ? "PBT" : "ASHA", to_string(ended.trial),
                  *ended.result.score_problem);
}

void ScenarioPolicies::count_missed_scores() {
  for (const Event& event : recorder_.unwritten()) {
    const auto* marked = std::get_if<Marked>(&event);
    const Trial* trial = marked ? recorder_.state().find(marked->trial) : nullptr;
    TrialPolicy* policy = trial ? of(trial->def.scenario) : nullptr;
    if (policy && trial->has_mark_at(marked->mark.step)) policy->on_score(*trial, marked->mark);
  }
}

void ScenarioPolicies::judge_missed_scores() {
  // The loop uses an index and a copy, because judge() records more events.
  for (size_t i = 0; i < recorder_.unwritten().size(); ++i) {
    if (const auto* marked = std::get_if<Marked>(&recorder_.unwritten()[i])) judge(Marked(*marked));
  }
}

}  // namespace onward
