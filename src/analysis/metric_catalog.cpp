#include "analysis/metric_catalog.h"

namespace onward {

std::optional<Objective> objective_of(const AnalysisKeys& keys) {
  if (keys.objective) return keys.objective;
  if (!keys.maximized_parameter.empty()) return Objective{keys.maximized_parameter, Goal::max};
  for (const MetricRule& rule : keys.metrics) {
    if (rule.goal) return Objective{rule.name, *rule.goal};
  }
  return std::nullopt;
}

std::optional<Objective> objective_of(const Spec& spec) {
  for (const Scenario& scenario : spec.scenarios) {
    if (auto objective = objective_of(scenario)) return objective;
  }
  return std::nullopt;
}

MetricCatalog::MetricCatalog(const Spec& spec) {
  for (const Scenario& scenario : spec.scenarios) add(scenario);
}

void MetricCatalog::add(const Scenario& scenario) {
  add(scenario.analysis);
  if (auto objective = objective_of(scenario)) {
    scenario_objectives_.push_back({scenario.name, *objective, scenario.analysis.other_objectives});
  }
}

void MetricCatalog::add(const AnalysisKeys& keys) {
  const auto add_goal = [&](const Objective& objective) {
    if (goals_.emplace(objective.metric, objective.goal).second) with_goals_.push_back(objective.metric);
  };
  if (keys.objective) add_goal(*keys.objective);
  std::ranges::for_each(keys.other_objectives, add_goal);
  for (const MetricRule& rule : keys.metrics) {
    if (rule.goal) add_goal({rule.name, *rule.goal});
    const MetricRule* origin = keys.rule_for(rule.from);
    const std::string unit = !rule.unit.empty()                ? rule.unit
                             : origin && !origin->unit.empty() ? origin->unit
                                                               : unit_of(rule.from);
    if (!unit.empty()) units_.emplace(rule.name, unit);
  }
}

void MetricCatalog::add(const ResultsFile& file) {
  for (const auto& [metric, unit] : file.units) {
    std::string& known = units_.emplace(metric, unit).first->second;
    if (known != unit) known.clear();
  }
  for (const auto& [metric, is_higher] : file.is_higher_better) {
    file_goals_.emplace(metric, is_higher ? Goal::max : Goal::min);
  }
  for (const std::string& metric : file.main_metrics) add_unique(with_goals_, metric);
}

std::string MetricCatalog::unit_of(const std::string& metric) const {
  const auto given = units_.find(metric);
  return given == units_.end() ? std::string(unit_in_name(metric)) : given->second;
}

std::optional<Goal> MetricCatalog::goal_of(const std::string& metric) const {
  static const Pattern more_is_better(
      R"((?i)per_s(ec|econd)?$|/s$|throughput|flops|accuracy|(^|[_./])(acc|ops)$)");
  static const Pattern less_is_better(R"((?i)time$|latency|loss$|(^|_)mem(ory)?(_|$))");
  if (const auto given = goals_.find(metric); given != goals_.end()) return given->second;
  if (const auto given = file_goals_.find(metric); given != file_goals_.end()) return given->second;
  const std::string unit = unit_of(metric);
  if (more_is_better.is_in(metric) || unit.ends_with("/s") || unit.starts_with("ops/")) return Goal::max;
  if (less_is_better.is_in(metric) || seconds_per(unit) || is_one_of(unit, "bytes J") ||
      unit.ends_with("/op")) {
    return Goal::min;
  }
  return std::nullopt;
}

bool MetricCatalog::is_timing(const std::string& metric) const {
  static const Pattern by_name(
      R"((?i)per_s(ec|econd)?$|/s$|time$|latency|flops|throughput|elapsed|duration|seconds)");
  // CPU times come in ticks, so those of short trials are too coarse to count as timings.
  if (is_one_of(metric, "user_s system_s")) return false;
  return seconds_per(unit_of(metric)) || unit_of(metric).ends_with("/s") || by_name.is_in(metric);
}

bool MetricCatalog::is_incidental(const std::string& metric) const {
  static const Pattern by_name(
      R"((?i)^gpu_|(^|_)(timestamp|eta|pid|attempt|world_size|start_step|user_s|system_s)(_|$)|(^|_)mem(ory)?($|_(mb|gb|used|alloc|peak|reserved|cpu|gpu)))");
  return is_timing(metric) || unit_of(metric) == "bytes" || by_name.is_in(metric);
}

}  // namespace onward
