#include "analysis/ranking.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "analysis/groups.h"
#include "formats/divergence.h"
#include "spec/identity.h"
#include "tuning/samplers/pareto.h"

namespace onward {

bool RankedCell::differs_clearly_from(const RankedCell& other) const {
  return std::abs(statistics.mean - other.statistics.mean) >
         statistics.margin().value_or(0) + other.statistics.margin().value_or(0);
}

Ranking::Ranking(Objective objective, const MetricCatalog& catalog, std::vector<Objective> others)
    : objective_(std::move(objective)),
      others_(std::move(others)),
      depends_on_hardware_(catalog.is_incidental(objective_.metric)) {}

void Ranking::add(const Row& row, size_t position) {
  Hasher hasher;
  hasher.add(cell_hash(row.scenario, params_hash(row.params))).add(row.batch).add(row.in_spec ? 1 : 0);
  // PBT gives one member the parameters of another, which does not make the two repeats of one cell.
  if (row.is_member) hasher.add(static_cast<uint64_t>(row.trial));
  const uint64_t key = hasher.digest();

  const double value = trial_value(row, objective_.metric);
  const auto has_value = [&](const Objective& other) {
    return std::isfinite(trial_value(row, other.metric));
  };
  // The largest value that fits must fit in every repeat.
  const bool is_too_large = row.status == Status::oom && find_field(row.params, objective_.metric);
  if (row.feasible == false || is_too_large) infeasible_.insert(key);
  if (row.status == Status::stopped && std::isfinite(value) && !hidden_divergence(row.metrics) &&
      (!best_stopped_ || objective_.cost_of(value) < objective_.cost_of(best_stopped_->value))) {
    best_stopped_ = {position, value};
  }
  if (row.status != Status::ok || !std::isfinite(value) || !std::ranges::all_of(others_, has_value) ||
      hidden_divergence(row.metrics)) {
    const bool is_missing = !find_field(row.metrics, objective_.metric);
    ++left_out_[key][row.status != Status::ok ? row.status : is_missing ? Status::failed : Status::diverged];
    return;
  }
  if (depends_on_hardware_) hasher.add(row.accelerator_model);
  const auto [found, is_new] = cell_positions_.emplace(hasher.digest(), cells_.size());
  if (is_new) cells_.push_back({key, Hasher().add(row.scenario).add(row.batch).digest()});
  Cell& cell = cells_[found->second];
  if (cell.is_confirmed && !row.is_confirming) return;
  if (!cell.is_confirmed && row.is_confirming) {
    cell = {key, cell.scenario, true};
    confirmed_scenarios_.insert(cell.scenario);
  }
  cell.other_sums.resize(others_.size());
  for (size_t i = 0; i < others_.size(); ++i) cell.other_sums[i] += trial_value(row, others_[i].metric);
  cell.stops_when_precise = row.stops_when_precise;
  cell.rows.push_back(position);
  cell.values.push_back(value);
  if (const int64_t steps = row.conditions.steps; steps > 0 && std::ranges::count(cell.steps, steps) == 0) {
    cell.steps.push_back(steps);
  }
  cell.samples.clear();
  const auto list = std::ranges::find(row.lists, objective_.metric, &SampleList::metric);
  if (cell.rows.size() == 1 && list != row.lists.end() && std::isfinite(mean_of(list->values))) {
    cell.samples = list->values;
  }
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
  RankedCell result{std::move(order), statistics_of(cell.observations()), left_out_of(cell), cell.steps};
  result.statistics.stops_when_precise = cell.stops_when_precise;
  for (const double sum : cell.other_sums) {
    result.other_means.push_back(sum / static_cast<double>(cell.rows.size()));
  }
  result.is_confirmed = cell.is_confirmed;
  result.is_passed_over = is_passed_over(cell);
  return result;
}

double Ranking::share_stopped(const Cell& cell) const {
  const auto stopped = static_cast<double>(left_out_of(cell)[Status::stopped]);
  return stopped / (stopped + static_cast<double>(cell.rows.size()));
}

bool Ranking::is_passed_over(const Cell& cell) const {
  return !cell.is_confirmed && confirmed_scenarios_.contains(cell.scenario);
}

std::vector<size_t> Ranking::fronts_of(const std::vector<const Cell*>& cells) const {
  if (others_.empty()) return std::vector<size_t>(cells.size());
  double least_stopped = 1;
  for (const Cell* cell : cells) least_stopped = std::min(least_stopped, share_stopped(*cell));
  std::vector<Costs> costs;
  for (const Cell* cell : cells) {
    Costs& own = costs.emplace_back(Costs{objective_.cost_of(mean_of(cell->observations()))});
    for (size_t i = 0; i < others_.size(); ++i) {
      own.push_back(others_[i].cost_of(cell->other_sums[i] / static_cast<double>(cell->rows.size())));
    }
    if (share_stopped(*cell) > least_stopped) std::ranges::fill(own, HUGE_VAL);
  }
  return front_numbers(costs);
}

std::vector<RankedCell> Ranking::best_cells(size_t count) const {
  std::vector<const Cell*> feasible;
  for (const Cell& cell : cells_) {
    if (!infeasible_.contains(cell.key)) feasible.push_back(&cell);
  }
  const std::vector<size_t> fronts = fronts_of(feasible);
  std::vector<std::tuple<size_t, bool, double, double, size_t>> order;
  order.reserve(feasible.size());
  for (const Cell* cell : feasible) {
    order.emplace_back(fronts[order.size()], is_passed_over(*cell), share_stopped(*cell),
                       objective_.cost_of(mean_of(cell->observations())), order.size());
  }
  const auto best = std::span(order).first(std::min(count, order.size()));
  std::ranges::partial_sort(order, order.begin() + std::ssize(best));
  std::vector<RankedCell> cells;
  for (const auto& [front, is_passed, stopped, cost, position] : best) {
    cells.emplace_back(ranked(*feasible[position])).is_on_front = front == 0 && !others_.empty();
  }
  if (best_stopped_ && !cells.empty()) {
    const Statistics& first = cells.front().statistics;
    const double lowest_cost = std::min(objective_.cost_of(first.min), objective_.cost_of(first.max));
    if (objective_.cost_of(best_stopped_->value) < lowest_cost) cells.front().better_stopped = best_stopped_;
  }
  return cells;
}

}  // namespace onward
