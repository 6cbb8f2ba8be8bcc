#include "backend/pilots/duration_estimator.h"

#include <algorithm>

#include "base/hash.h"

namespace onward {
namespace {

uint64_t cell_key(const TrialDef& trial) { return Hasher().add(trial.scenario).add(trial.params).digest(); }

}  // namespace

DurationEstimator::DurationEstimator(const State& state) : state_(state) {
  for (size_t i = 0; i < state.trials().size(); ++i) on_end(state.trials().peek_at(i));
}

void DurationEstimator::on_end(const Trial& trial) {
  const Attempt* attempt = trial.latest();
  if (!attempt || (attempt->status != Status::ok && attempt->status != Status::timeout)) return;
  for (Duration* longest :
       {&longest_of_cell_[cell_key(trial.def)], &longest_of_scenario_[trial.def.scenario]}) {
    *longest = std::max(*longest, attempt->result.duration());
  }
}

Duration DurationEstimator::of(const Job& job, const LaunchSpec& launch_spec) const {
  constexpr Duration kLongerThanAnyJob = std::chrono::years(100);
  const Trial* trial = state_.find(job.trial.id);
  const Attempt* last = trial ? trial->latest() : nullptr;
  if (last && last->result.killed == KillReason::time_limit && !last->has_advanced()) {
    return kLongerThanAnyJob;
  }
  // A trial that saves checkpoints keeps what it does in whatever time is left.
  if (launch_spec.checkpoints.expected || (trial && !trial->checkpoints.empty())) return {};

  const auto of_cell = longest_of_cell_.find(cell_key(job.trial));
  const auto of_scenario = longest_of_scenario_.find(job.trial.scenario);
  const Duration seen = of_cell != longest_of_cell_.end() ? of_cell->second
                        : of_scenario != longest_of_scenario_.end()
                            ? of_scenario->second
                            : launch_spec.timeout.value_or(Duration());
  return std::min(seen * 11 / 10, launch_spec.timeout.value_or(kLongerThanAnyJob)) * (1 + job.warmup);
}

}  // namespace onward
