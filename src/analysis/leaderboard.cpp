#include "analysis/leaderboard.h"

#include <algorithm>

namespace onward {

Leaderboard::Leaderboard(const MetricCatalog& catalog, const std::optional<Objective>& chosen) {
  if (chosen) {
    by_objective_.emplace_back(*chosen, catalog);
    return;
  }
  for (const MetricCatalog::ScenarioObjective& entry : catalog.scenario_objectives()) {
    if (!scenario_positions_.emplace(entry.scenario, scenarios_.size()).second) continue;
    const auto same = std::ranges::find_if(by_objective_, [&](const Ranking& ranking) {
      return ranking.objective() == entry.objective && ranking.other_objectives() == entry.others;
    });
    scenarios_.push_back({entry.scenario, Ranking(entry.objective, catalog, entry.others),
                          static_cast<size_t>(same - by_objective_.begin())});
    if (same == by_objective_.end()) by_objective_.emplace_back(entry.objective, catalog, entry.others);
  }
}

void Leaderboard::add(const Row& row, size_t position) {
  const auto found = scenario_positions_.find(row.scenario);
  if (found == scenario_positions_.end()) {
    for (Ranking& ranking : by_objective_) ranking.add(row, position);
    return;
  }
  ScenarioRanking& scenario = scenarios_[found->second];
  scenario.has_row = true;
  scenario.has_ok_row = scenario.has_ok_row || row.status == Status::ok;
  by_objective_[scenario.shared].add(row, position);
  if (!scenario.name.empty()) scenario.own.add(row, position);
}

void Leaderboard::add_all(const std::vector<Row>& rows) {
  for (size_t i = 0; i < rows.size(); ++i) add(rows[i], i);
}

const Ranking* Leaderboard::overall() const {
  for (const auto qualifies : {&ScenarioRanking::has_ok_row, &ScenarioRanking::has_row}) {
    const auto first = std::ranges::find_if(scenarios_, qualifies);
    if (first != scenarios_.end()) return &by_objective_[first->shared];
  }
  return by_objective_.empty() ? nullptr : &by_objective_.front();
}

std::vector<Leaderboard::ScenarioWinner> Leaderboard::winners_except(std::string_view scenario) const {
  std::vector<ScenarioWinner> winners;
  for (const ScenarioRanking& other : scenarios_) {
    if (other.name == scenario) continue;
    for (RankedCell& cell : other.own.best_cells(1)) {
      winners.push_back({other.name, other.own.objective(), std::move(cell)});
    }
  }
  return winners;
}

}  // namespace onward
