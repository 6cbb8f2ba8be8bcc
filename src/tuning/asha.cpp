#include "tuning/asha.h"

#include <cmath>
#include <map>
#include <set>

#include "tuning/rung.h"
#include "tuning/study.h"

namespace onward {
namespace {

class AshaPolicy final : public TrialPolicy {
 public:
  // Counts the scores that are in the journal. Those that were reported while no coordinator ran are recorded
  // but unwritten, and are left for ScenarioPolicies to pass to on_score.
  AshaPolicy(const Scenario& scenario, const Asha& rules, const EventRecorder& recorder)
      : scenario_(scenario), rules_(rules), objective_(scenario.analysis.objective.value_or(Objective())) {
    const State& state = recorder.state();
    if (state.trials().empty()) return;
    for (const Event& event : recorder.unwritten()) {
      if (const auto* marked = std::get_if<Marked>(&event)) {
        counted_.emplace(marked->trial, marked->mark.step);
      }
    }
    const auto unjudged = counted_;
    for_each_trial({&scenario}, {}, [&](const PlannedTrial& planned) {
      const Trial* trial = state.find(planned.id);
      if (!trial) return;
      for (const Attempt& attempt : std::span(trial->attempts).subspan(trial->superseded)) {
        for (const StepScore& score : *attempt.marks) on_score(*trial, score);
      }
    });
    for (const auto& score : unjudged) counted_.erase(score);
  }

  std::optional<StopVerdict> on_score(const Trial& trial, const StepScore& score) override {
    if (scenario_.is_confirming(trial.def.repeat) && std::isfinite(score.value)) return std::nullopt;
    if (!counted_.emplace(trial.def.id, score.step).second) return std::nullopt;
    const double cost = objective_.cost_of(score.value);
    Rung& rung = rungs_[{study_of(scenario_, unpack_params(trial.def.params)), score.step}];
    const auto cutoff = rung.cutoff(rules_.factor);
    rung.add(cost);
    const std::string seen = fmt::format("at step {} its {} was {}", score.step, objective_.metric,
                                         format_quantity(score.value, ""));
    if (!std::isfinite(score.value)) return StopVerdict{seen, score.step};
    if (!cutoff || cost <= *cutoff) return std::nullopt;
    return StopVerdict{
        fmt::format("{}, and the cut-off was {}", seen, format_quantity(objective_.cost_of(*cutoff), "")),
        score.step};
  }

 private:
  const Scenario& scenario_;
  const Asha& rules_;
  Objective objective_;
  std::map<std::pair<uint64_t, int64_t>, Rung> rungs_;  // They are found by study and step.
  std::set<std::pair<TrialId, int64_t>> counted_;       // A trial counts once at each rung.
};

}  // namespace

std::unique_ptr<TrialPolicy> make_asha(const PolicyContext& context) {
  const Scenario& scenario = context.scenario;
  return scenario.asha ? std::make_unique<AshaPolicy>(scenario, *scenario.asha, context.recorder) : nullptr;
}

}  // namespace onward
