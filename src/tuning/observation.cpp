#include "tuning/observation.h"

namespace onward {
namespace {

void add_score(const AnalysisKeys& keys, const Scored& score, double share, Observation& seen) {
  seen.cost += share * keys.objective.value_or(Objective()).cost_of(score.value.value_or(0));
  // A trial that ASHA stopped has none of the other values, and then its cell has none either.
  seen.other_costs.resize(std::min(seen.other_costs.size(), score.other_values.size()));
  for (size_t i = 0; i < seen.other_costs.size(); ++i) {
    seen.other_costs[i] += share * keys.other_objectives[i].cost_of(score.other_values[i]);
  }
  seen.excesses.resize(std::max(seen.excesses.size(), score.excesses.size()), -HUGE_VAL);
  for (size_t i = 0; i < score.excesses.size(); ++i) {
    seen.excesses[i] = std::max(seen.excesses[i], score.excesses[i]);
  }
}

}  // namespace

void observe_trials(const Scenario& scenario, std::span<const TrialId> trials, const State& state,
                    Observation& seen) {
  const AnalysisKeys& keys = scenario.analysis;
  const double share = 1 / static_cast<double>(trials.size());
  seen = {.point = std::move(seen.point),
          .has_result = true,
          .other_costs = std::vector<double>(keys.other_objectives.size())};
  for (const TrialId id : trials) {
    const Trial* trial = state.find(id);
    const Status status = trial ? trial->status : Status::pending;
    const Scored* score = trial && trial->tuning().score ? &*trial->tuning().score : nullptr;
    if ((status != Status::ok && status != Status::stopped) || (keys.objective && !(score && score->value))) {
      seen.has_result = false;
      seen.has_failed = seen.has_failed || (is_finished(status) && status != Status::cancelled);
      seen.is_too_large = seen.is_too_large || status == Status::oom;
    } else if (score) {
      add_score(keys, *score, share, seen);
      const std::vector<StepScore>& marks = *trial->latest()->marks;
      if (status == Status::stopped) {
        seen.tier += share / (marks.empty() ? 1 : 1 + static_cast<double>(marks.back().step));
      }
    }
  }
}

bool have_all_finished(std::span<const TrialId> trials, const State& state) {
  return std::ranges::all_of(
      trials, [&](TrialId id) { return state.find(id) && is_finished(state.find(id)->status); });
}

}  // namespace onward
