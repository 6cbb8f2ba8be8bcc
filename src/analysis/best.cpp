#include "analysis/best.h"

#include <cmath>

namespace onward {

std::optional<Aim> aim_of(const Spec& spec) {
  for (const Scenario& scenario : spec.scenarios) {
    for (const MetricRule& rule : scenario.analysis.metrics) {
      if (rule.goal) return Aim{rule.name, *rule.goal};
    }
  }
  return std::nullopt;
}

const Row* best_row(const std::vector<Row>& rows, const Aim& aim) {
  const auto cost = [&](const Row& row) {
    return trial_value(row, aim.metric) * (aim.goal == Goal::min ? 1 : -1);
  };
  const Row* best = nullptr;
  for (const Row& row : rows) {
    if (row.status == Status::ok && std::isfinite(cost(row)) && (!best || cost(row) < cost(*best))) {
      best = &row;
    }
  }
  return best;
}

}  // namespace onward
