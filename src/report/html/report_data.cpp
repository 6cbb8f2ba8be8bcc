#include "report/html/report_data.h"

#include <algorithm>
#include <numeric>

#include "report/labels.h"

namespace onward {
namespace {

std::vector<RankedCell> overall_ranking(const Dataset& data, const std::optional<Objective>& chosen) {
  Leaderboard leaderboard(data.catalog, chosen);
  leaderboard.add_all(data.rows);
  return leaderboard.overall() ? leaderboard.overall()->best_cells() : std::vector<RankedCell>();
}

}  // namespace

const Trial* ReportData::trial_of(const Row& row) const {
  return run_of(row) ? run_of(row)->state().find(row.trial) : nullptr;
}

std::string ReportData::key_of(TrialId trial, uint32_t batch) const {
  return to_string(trial) + (data.batches.size() > 1 ? fmt::format(".{}", batch) : "");
}

bool ReportData::is_live() const {
  return std::ranges::any_of(data.batches,
                             [](const Batch& batch) { return batch.run && batch.run->is_live(); });
}

bool ReportData::is_tuning() const {
  return std::ranges::any_of(data.batches, [](const Batch& batch) {
    return batch.run && std::ranges::any_of(batch.run->spec()->scenarios, [](const Scenario& scenario) {
             return scenario.grid.search || scenario.pbt;
           });
  });
}

std::vector<Objective> ReportData::other_objectives() const {
  return is_objective_named ? std::vector<Objective>() : other_objectives_of(data);
}

std::optional<Objective> ReportData::chosen_objective() const {
  const bool is_from_spec = !is_objective_named && !data.catalog.scenario_objectives().empty();
  return is_from_spec ? std::nullopt : objective;
}

std::vector<RankedCell> ReportData::ranked_cells() const { return overall_ranking(data, chosen_objective()); }

std::vector<size_t> ReportData::row_order() const {
  std::vector<std::pair<int, double>> costs;
  for (const Row& row : data.rows) {
    const double value = objective ? objective->cost_of(trial_value(row, objective->metric)) : NAN;
    costs.push_back(std::isfinite(value) ? std::pair(1, value) : std::pair(2, 0.0));
  }
  double place = 0;
  for (const RankedCell& cell : ranked_cells()) {
    for (const size_t position : cell.rows) costs[position] = {0, ++place};
  }
  std::vector<size_t> order(costs.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](size_t position) { return costs[position]; });
  return order;
}

std::optional<Objective> default_objective(const Dataset& data) {
  Leaderboard leaderboard(data.catalog);
  leaderboard.add_all(data.rows);
  if (const Ranking* overall = leaderboard.overall()) return overall->objective();
  Strings metrics = by_interest(names_in(data.rows, &Row::metrics));
  // Memory is seldom what a run is for.
  std::stable_partition(metrics.begin(), metrics.end(), [&](const std::string& metric) {
    return data.catalog.is_timing(metric) || !data.catalog.is_incidental(metric);
  });
  for (const std::string& metric : metrics) {
    const auto goal = data.catalog.goal_of(metric);
    if (goal && !overall_ranking(data, Objective{metric, *goal}).empty()) return Objective{metric, *goal};
  }
  return std::nullopt;
}

void add_default_speedups(ReportData& report, const Strings& key) {
  constexpr size_t kMaxVariants = 12;
  static const Pattern variant_like(
      "(?i)backend|variant|impl|compil|dtype|precision|kernel|engine|framework|algo|method|version|branch|"
      "^(mode|threads|scenario|command|source)$");
  const Dataset& data = report.data;
  const std::optional<Objective> objective = report.objective;
  if (!objective || !data.catalog.is_timing(objective->metric) || report.is_tuning()) return;
  Strings obstacles;
  Strings names = names_in(data.rows, &Row::params);
  for (const char* field : {"scenario", "source"}) add_unique(names, field);
  for (const std::string& name : names) {
    if (!variant_like.is_in(name)) continue;
    Strings variants;
    for (const Row& row : data.rows) {
      if (variants.size() <= kMaxVariants) add_unique(variants, row.lookup(name).spelling());
    }
    if (variants.size() < 2 || variants.size() > kMaxVariants) continue;
    const SpeedupQuestion question{objective->metric, objective->goal, name, variants.front(), key};
    try {
      Speedups answer = compute_speedups(data, question);
      const size_t paired = std::ranges::count_if(
          answer.history, [](const VariantSpeedups& each) { return each.geomean.has_value(); });
      if (2 * paired > answer.history.size()) report.speedups.push_back({question, std::move(answer)});
    } catch (const Error& error) {
      // The user did not ask for this speedup, so rows that do not pair are no error. Scenarios and sources
      // are seldom meant to pair.
      if (is_one_of(name, "scenario source")) continue;
      obstacles.push_back(fmt::format("there are no speedups by {}: {}", name, error.what()));
    }
  }
  if (report.speedups.empty() && !obstacles.empty()) report.data.notes.push_back(obstacles.front());
}

}  // namespace onward
