#include "scheduler/retention.h"

namespace onward {

Retention::Retention(EventRecorder& recorder, const Spec& spec, FindBest find_best)
    : recorder_(recorder), find_best_(std::move(find_best)) {
  for (const Trial& trial : recorder.state().trials().unpacked()) {
    const Scenario* scenario = trial.checkpoints.empty() ? nullptr : spec.find_scenario(trial.def.scenario);
    if (!scenario) continue;
    const uint64_t usual = uint64_t{trial.attempts.back().budget.latest_to_keep()} + scenario->keep_best;
    if (trial.checkpoints.size() > usual) on_save(trial.def.id);
  }
}

void Retention::discard_surplus() {
  std::erase_if(unchecked_, [this](TrialId id) { return trim(*recorder_.state().find(id)); });
}

bool Retention::trim(const Trial& trial) {
  if (trial.checkpoints.empty()) return true;
  const size_t latest = trial.attempts.back().budget.latest_to_keep();
  if (trial.checkpoints.size() <= latest) return true;
  const std::optional<Strings> best = find_best_(trial);
  if (!best) return false;
  // A copy, because each record changes the trial's list.
  for (const CheckpointPtr& save :
       std::vector(trial.checkpoints.begin(), trial.checkpoints.end() - static_cast<ptrdiff_t>(latest))) {
    if (!contains(*best, save->path)) recorder_.record(Discarded{trial.def.id, save->path});
  }
  return true;
}

}  // namespace onward
