#include "report/findings.h"

#include <algorithm>
#include <numeric>

#include "report/results_table.h"

namespace onward {

const Trial* Findings::trial_of(const Row& row) const {
  return run_of(row) ? run_of(row)->state().find(row.trial) : nullptr;
}

std::string Findings::key_of(TrialId trial, uint32_t batch) const {
  return to_string(trial) + (data.batches.size() > 1 ? fmt::format(".{}", batch) : "");
}

bool Findings::is_live() const {
  return std::ranges::any_of(data.batches,
                             [](const Batch& batch) { return batch.run && batch.run->is_live(); });
}

bool Findings::is_tuning() const {
  return std::ranges::any_of(data.batches, [](const Batch& batch) {
    return batch.run && std::ranges::any_of(batch.run->spec()->scenarios, [](const Scenario& scenario) {
             return scenario.grid.search || scenario.pbt;
           });
  });
}

std::vector<CellStanding> Findings::standings() const {
  return aim ? rank_rows(data.rows, *aim, data.legend) : std::vector<CellStanding>();
}

std::vector<size_t> Findings::ranking() const {
  std::vector<std::pair<int, double>> costs;
  for (const Row& row : data.rows) {
    const double value = aim ? aim->cost_of(trial_value(row, aim->metric)) : NAN;
    costs.push_back(std::isfinite(value) ? std::pair(1, value) : std::pair(2, 0.0));
  }
  double place = 0;
  for (const CellStanding& standing : standings()) {
    for (const size_t position : standing.rows) costs[position] = {0, ++place};
  }
  std::vector<size_t> order(costs.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](size_t position) { return costs[position]; });
  return order;
}

std::optional<Aim> natural_aim(const Dataset& data) {
  for (const Batch& batch : data.batches) {
    if (auto aim = batch.run ? aim_of(*batch.run->spec()) : std::nullopt) return aim;
  }
  Strings metrics = by_interest(names_in(data.rows, &Row::metrics));
  // Memory is seldom what a run is for.
  std::stable_partition(metrics.begin(), metrics.end(), [&](const std::string& metric) {
    return data.legend.is_timing(metric) || !data.legend.is_incidental(metric);
  });
  for (const std::string& metric : metrics) {
    const auto goal = data.legend.goal_of(metric);
    if (goal && !rank_rows(data.rows, {metric, *goal}, data.legend).empty()) return Aim{metric, *goal};
  }
  return std::nullopt;
}

std::vector<Findings::Speedup> natural_speedups(const Findings& findings) {
  constexpr size_t kMostVariants = 12;
  static const Pattern variant_like(
      "(?i)backend|variant|impl|compil|dtype|precision|kernel|engine|framework|algo|method|version|branch|"
      "^(mode|threads|scenario|command|source)$");
  const Dataset& data = findings.data;
  std::vector<Findings::Speedup> found;
  if (!findings.aim || !data.legend.is_timing(findings.aim->metric) || findings.is_tuning()) return found;
  Strings names = names_in(data.rows, &Row::params);
  for (const char* field : {"scenario", "source"}) add_unique(names, field);
  for (const std::string& name : names) {
    if (!variant_like.is_in(name)) continue;
    Strings variants;
    for (const Row& row : data.rows) {
      if (variants.size() <= kMostVariants) add_unique(variants, row.lookup(name).spelling());
    }
    if (variants.size() < 2 || variants.size() > kMostVariants) continue;
    const SpeedupQuestion question{findings.aim->metric, findings.aim->goal, name, variants.front()};
    try {
      Speedups answer = compute_speedups(data, question);
      const size_t paired = std::ranges::count_if(
          answer.history, [](const VariantSpeedups& each) { return each.geomean.has_value(); });
      if (2 * paired > answer.history.size()) found.push_back({question, std::move(answer)});
    } catch (const Error&) {
      // Nobody asked, so rows that do not pair are no mistake.
    }
  }
  return found;
}

}  // namespace onward
