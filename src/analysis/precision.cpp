#include "analysis/precision.h"

#include <cmath>

#include "analysis/metric_catalog.h"
#include "analysis/statistics.h"
#include "analysis/trial_rows.h"

namespace onward {

Strings precise_metrics(const Scenario& scenario) {
  if (scenario.precision && !scenario.precision->metrics.empty()) return scenario.precision->metrics;
  MetricCatalog catalog;
  catalog.add(scenario);
  return catalog.with_goals().empty() ? Strings{"wall_s"} : catalog.with_goals();
}

std::optional<double> relative_margin(const std::vector<double>& values) {
  if (values.empty()) return std::nullopt;
  Statistics statistics = statistics_of(values);
  statistics.stops_when_precise = true;
  const double margin = statistics.margin().value_or(HUGE_VAL);
  return margin == 0 ? 0 : margin / std::abs(statistics.mean);
}

std::optional<double> CellMargins::of(const Cell& cell, uint32_t repeats) {
  const Strings metrics = precise_metrics(*cell.scenario);
  std::vector<std::vector<double>> by_metric(metrics.size());
  for (uint32_t repeat = 0; repeat < repeats; ++repeat) {
    const PlannedTrial planned{&cell, repeat, cell.trial(repeat)};
    const Trial* trial = run_.state().find(planned.id);
    if (!trial || trial->status != Status::ok) continue;
    std::vector<double>& values = values_[{planned.id, trial->attempts.size()}];
    if (values.empty()) {
      Warnings ignored;
      const Row row = row_of(run_, {&planned, trial}, ignored);
      for (const std::string& metric : metrics) {
        const Value* value = find_field(row.metrics, metric);
        values.push_back(value ? value->as_number() : NAN);
      }
    }
    for (size_t i = 0; i < metrics.size(); ++i) {
      if (std::isfinite(values[i])) by_metric[i].push_back(values[i]);
    }
  }
  std::optional<double> widest;
  for (const std::vector<double>& values : by_metric) widest = std::max(widest, relative_margin(values));
  return widest;
}

}  // namespace onward
