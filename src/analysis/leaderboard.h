#pragma once

#include "analysis/ranking.h"

namespace onward {

// Finds the overall winner among the trials of several scenarios, and the winner of each scenario. `best`,
// `clean`, the closing line of `run`, the dashboard and the page all use it, so they agree.
//
// The overall ranking goes by the objective of the first scenario that has an `ok` trial. Scenarios with
// another objective stay out of it, and scenarios with none take part.
//
// A Leaderboard keeps no rows. It is not thread-safe.
class Leaderboard {
 public:
  // The best cell of one scenario, by that scenario's own objective.
  struct ScenarioWinner {
    std::string scenario;
    Objective objective;
    RankedCell cell;
  };

  // Takes the scenarios' objectives from `catalog`. If `chosen` is given, as by --metric, it replaces them
  // all and every scenario competes.
  explicit Leaderboard(const MetricCatalog& catalog, const std::optional<Objective>& chosen = {});

  // Adds a trial of any status. RankedCell::rows will refer to it by `position`.
  void add(const Row& row, size_t position);
  // Adds every row, under its position in `rows`.
  void add_all(const std::vector<Row>& rows);

  // Returns the ranking across scenarios, or null if there is no objective.
  const Ranking* overall() const;
  // Returns the winner of each named scenario other than `scenario`, in the spec's order.
  std::vector<ScenarioWinner> winners_except(std::string_view scenario) const;

 private:
  struct ScenarioRanking {
    std::string name;
    Ranking own;
    size_t shared = 0;  // in `by_objective_`
    bool has_row = false;
    bool has_ok_row = false;
  };

  std::vector<Ranking> by_objective_;  // one for each distinct objective
  std::vector<ScenarioRanking> scenarios_;
  std::map<std::string, size_t> scenario_positions_;
};

}  // namespace onward
