#include "analysis/ranking.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "analysis/groups.h"
#include "formats/divergence.h"
#include "spec/identity.h"

namespace onward {

std::optional<Objective> objective_of(const Scenario& scenario) {
  if (scenario.analysis.objective) return scenario.analysis.objective;
  for (const MetricRule& rule : scenario.analysis.metrics) {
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

bool CellStanding::differs_clearly_from(const CellStanding& other) const {
  return std::abs(statistics.mean - other.statistics.mean) >
         statistics.margin().value_or(0) + other.statistics.margin().value_or(0);
}

Ranking::Ranking(Objective objective, const MetricCatalog& catalog)
    : objective_(std::move(objective)), depends_on_hardware_(catalog.is_incidental(objective_.metric)) {}

void Ranking::add(const Row& row, size_t position) {
  Hasher hasher;
  hasher.add(cell_hash(row.scenario, params_hash(row.params))).add(row.batch).add(row.in_spec ? 1 : 0);
  // PBT gives one member the parameters of another, which does not make the two repeats of one cell.
  if (row.is_member) hasher.add(static_cast<uint64_t>(row.trial));
  const uint64_t key = hasher.digest();

  const double value = trial_value(row, objective_.metric);
  if (row.status != Status::ok || !std::isfinite(value) || hidden_divergence(row.metrics)) {
    const bool is_missing = !find_field(row.metrics, objective_.metric);
    ++left_out_[key][row.status != Status::ok ? row.status : is_missing ? Status::failed : Status::diverged];
    return;
  }
  if (depends_on_hardware_) hasher.add(row.accelerator_model);
  const auto [found, is_new] = cell_positions_.emplace(hasher.digest(), cells_.size());
  Cell& cell = is_new ? cells_.emplace_back(Cell{key}) : cells_[found->second];
  cell.rows.push_back(position);
  cell.values.push_back(value);
  cell.samples.clear();
  const auto list = std::ranges::find(row.lists, objective_.metric, &SampleList::metric);
  if (is_new && list != row.lists.end() && std::isfinite(mean_of(list->values))) cell.samples = list->values;
}

CellStanding Ranking::standing_of(const Cell& cell) const {
  std::vector<size_t> order(cell.rows.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](size_t i) { return objective_.cost_of(cell.values[i]); });
  for (size_t& i : order) i = cell.rows[i];
  const auto others = left_out_.find(cell.key);
  return {std::move(order), statistics_of(cell.observations()),
          others == left_out_.end() ? StatusCounts() : others->second};
}

std::vector<CellStanding> Ranking::standings(size_t count) const {
  std::vector<std::pair<double, size_t>> costs;
  for (const Cell& cell : cells_)
    costs.emplace_back(objective_.cost_of(mean_of(cell.observations())), costs.size());
  const auto best = std::span(costs).first(std::min(count, costs.size()));
  std::ranges::partial_sort(costs, costs.begin() + std::ssize(best));
  std::vector<CellStanding> standings;
  for (const auto& [cost, position] : best) standings.push_back(standing_of(cells_[position]));
  return standings;
}

std::vector<CellStanding> rank_rows(const std::vector<Row>& rows, const Objective& objective,
                                    const MetricCatalog& catalog) {
  Ranking ranking(objective, catalog);
  for (size_t i = 0; i < rows.size(); ++i) ranking.add(rows[i], i);
  return ranking.standings();
}

}  // namespace onward
