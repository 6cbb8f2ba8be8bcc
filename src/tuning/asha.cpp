#include "tuning/asha.h"

#include <cmath>

#include "tuning/study.h"

namespace onward {

AshaPolicy::AshaPolicy(const Spec& spec, const EventRecorder& recorder) : spec_(spec) {
  const State& state = recorder.state();
  Selection halved = Selection::everything(spec);
  std::erase_if(halved.scenarios,
                [](const Scenario* scenario) { return scenario->launch_spec.rungs.empty(); });
  if (halved.scenarios.empty() || state.trials().empty()) return;
  for (const Event& event : recorder.unwritten()) {
    if (const auto* marked = std::get_if<Marked>(&event)) counted_.emplace(marked->trial, marked->mark.step);
  }
  const auto unjudged = counted_;
  halved.for_each([&](const PlannedTrial& planned) {
    const Trial* trial = state.find(planned.id);
    if (!trial) return;
    for (const Attempt& attempt : std::span(trial->attempts).subspan(trial->superseded)) {
      for (const StepScore& mark : *attempt.marks) judge(*trial, mark);
    }
  });
  for (const auto& mark : unjudged) counted_.erase(mark);
}

Rung& AshaPolicy::rung_for(const Scenario& scenario, const Trial& trial, int64_t step) {
  return rungs_[{study_of(scenario, unpack_params(trial.def.params)), step}];
}

std::optional<std::string> AshaPolicy::judge(const Trial& trial, const StepScore& mark) {
  const Scenario* scenario = spec_.find_scenario(trial.def.scenario);
  if (!scenario || scenario->launch_spec.rungs.empty() || !scenario->analysis.objective ||
      !counted_.emplace(trial.def.id, mark.step).second) {
    return std::nullopt;
  }
  const Objective& objective = *scenario->analysis.objective;
  const double cost = objective.cost_of(mark.value);
  Rung& rung = rung_for(*scenario, trial, mark.step);
  const auto cutoff = rung.cutoff(scenario->halving_factor);
  rung.add(cost);
  const std::string seen =
      fmt::format("at step {} its {} was {}", mark.step, objective.metric, format_quantity(mark.value, ""));
  if (!std::isfinite(mark.value)) return seen;
  if (!cutoff || cost <= *cutoff) return std::nullopt;
  return fmt::format("{}, and going on took {}", seen, format_quantity(objective.cost_of(*cutoff), ""));
}

bool record_loss_at_rung(EventRecorder& recorder, const Trial& trial, int64_t rung,
                         const std::string& reason) {
  if (trial.tuning().halt) return false;
  const Attempt& attempt = trial.attempts.back();
  if (trial.is_assigned()) {
    recorder.record(Halted{trial.def.id, Status::stopped, reason, rung});
  } else if (attempt.result.wall && attempt.status != Status::stopped && trial.status != Status::cancelled) {
    recorder.record(
        Scored{.trial = trial.def.id, .status = Status::stopped, .evidence = reason, .rung = rung});
  }
  return trial.is_assigned();
}

void judge_missed_rungs(const Spec& spec, EventRecorder& recorder) {
  std::vector<Marked> missed;
  for (const Event& event : recorder.unwritten()) {
    if (const auto* marked = std::get_if<Marked>(&event)) missed.push_back(*marked);
  }
  if (missed.empty()) return;
  AshaPolicy policy(spec, recorder);
  for (const auto& [id, mark] : missed) {
    const Trial* trial = recorder.state().find(id);
    if (!trial || !trial->has_mark_at(mark.step)) continue;
    if (const auto reason = policy.judge(*trial, mark))
      record_loss_at_rung(recorder, *trial, mark.step, *reason);
  }
}

}  // namespace onward
