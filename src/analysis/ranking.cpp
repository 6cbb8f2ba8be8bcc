#include "analysis/ranking.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "analysis/groups.h"
#include "formats/divergence.h"
#include "spec/identity.h"

namespace onward {

bool RankedCell::differs_clearly_from(const RankedCell& other) const {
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
  if (const int64_t steps = row.conditions.steps; steps > 0 && std::ranges::count(cell.steps, steps) == 0) {
    cell.steps.push_back(steps);
  }
  cell.samples.clear();
  const auto list = std::ranges::find(row.lists, objective_.metric, &SampleList::metric);
  if (is_new && list != row.lists.end() && std::isfinite(mean_of(list->values))) cell.samples = list->values;
}

StatusCounts Ranking::left_out_of(const Cell& cell) const {
  const auto found = left_out_.find(cell.key);
  return found == left_out_.end() ? StatusCounts() : found->second;
}

RankedCell Ranking::ranked(const Cell& cell) const {
  std::vector<size_t> order(cell.rows.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](size_t i) { return objective_.cost_of(cell.values[i]); });
  for (size_t& i : order) i = cell.rows[i];
  return {std::move(order), statistics_of(cell.observations()), left_out_of(cell), cell.steps};
}

std::vector<RankedCell> Ranking::best_cells(size_t count) const {
  std::vector<std::tuple<double, double, size_t>> order;  // the share stopped, the cost, and the position
  for (const Cell& cell : cells_) {
    const auto stopped = static_cast<double>(left_out_of(cell)[Status::stopped]);
    order.emplace_back(stopped / (stopped + static_cast<double>(cell.rows.size())),
                       objective_.cost_of(mean_of(cell.observations())), order.size());
  }
  const auto best = std::span(order).first(std::min(count, order.size()));
  std::ranges::partial_sort(order, order.begin() + std::ssize(best));
  std::vector<RankedCell> cells;
  for (const auto& [share_stopped, cost, position] : best) cells.push_back(ranked(cells_[position]));
  return cells;
}

}  // namespace onward
