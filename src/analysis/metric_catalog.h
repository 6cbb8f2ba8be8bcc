#pragma once

#include "formats/record.h"
#include "spec/analysis_keys.h"
#include "spec/spec.h"

namespace onward {

// Returns the scenario's first `objective`, else the parameter of `method: largest`, or else its first metric
// that has a `goal`.
std::optional<Objective> objective_of(const AnalysisKeys& keys);
inline std::optional<Objective> objective_of(const Scenario& scenario) {
  return objective_of(scenario.analysis);
}
// Returns the objective of the first scenario that has one.
std::optional<Objective> objective_of(const Spec& spec);

// Knows what metrics mean: each one's unit, which direction is better, and which each scenario is ranked by.
// It takes that from specs and results files, and otherwise guesses from the metric's name. Where two specs
// disagree, the first that was added wins. Its const functions may be called from several threads.
class MetricCatalog {
 public:
  // What one scenario's trials are ranked by.
  struct ScenarioObjective {
    std::string scenario;
    Objective objective;
    std::vector<Objective> others;
  };

  MetricCatalog() = default;
  explicit MetricCatalog(const Spec& spec);

  // Records the scenario's objective, and the units and goals of its metrics.
  void add(const Scenario& scenario);
  // Records only units and goals.
  void add(const AnalysisKeys& keys);
  // Records the units and goals that a results file states. If two sources disagree on a unit, the metric has
  // none.
  void add(const ResultsFile& file);

  // Returns "" if the unit is unknown.
  std::string unit_of(const std::string& metric) const;
  std::optional<Goal> goal_of(const std::string& metric) const;
  // Returns whether the metric is a duration or a rate, other than CPU time.
  bool is_timing(const std::string& metric) const;
  // Returns whether the metric describes the machine or the launch, as time and memory do, and so differs
  // between two runs that compute the same thing.
  bool is_incidental(const std::string& metric) const;
  // Returns the metrics to which a spec gives a goal, and the main ones of other tools' files.
  const Strings& with_goals() const { return with_goals_; }
  // Returns the scenarios that have an objective, in the order in which they were added.
  const std::vector<ScenarioObjective>& scenario_objectives() const { return scenario_objectives_; }

 private:
  std::map<std::string, std::string> units_;
  std::map<std::string, Goal> goals_;
  std::map<std::string, Goal> file_goals_;  // a spec's goals come first
  Strings with_goals_;
  std::vector<ScenarioObjective> scenario_objectives_;
};

}  // namespace onward
