#pragma once

#include <unordered_map>

#include "analysis/metric_catalog.h"
#include "analysis/row.h"
#include "analysis/statistics.h"

// The one definition of "best". docs/search.md gives it in words.
namespace onward {

// The objective, or else the first metric that has a goal.
std::optional<Objective> objective_of(const Scenario& scenario);
// That of the first scenario that has one.
std::optional<Objective> objective_of(const Spec& spec);

// One cell's place in a ranking.
struct CellStanding {
  std::vector<size_t> rows;  // the positions of the repeats that count, the best first
  Statistics statistics;     // of their values; or of its samples, if one trial with a list of them is all
  StatusCounts left_out;     // the cell's other repeats

  bool is_complete() const { return left_out.count_if(is_finished) == left_out.total(); }
  // Whether the two 95% intervals are apart.
  bool differs_clearly_from(const CellStanding& other) const;
};

// Ranks cells by the mean of their `ok` repeats. It keeps no row, so it can follow a large run.
class Ranking {
 public:
  Ranking(Objective objective, const MetricCatalog& catalog);

  // `position` is the caller's name for the row. On a tie, the cell that was added first wins.
  void add(const Row& row, size_t position);

  const Objective& objective() const { return objective_; }
  // The best cells, at most `count`, the best first.
  std::vector<CellStanding> standings(size_t count = SIZE_MAX) const;

 private:
  struct Cell {
    uint64_t key = 0;  // in `left_out_`
    std::vector<size_t> rows;
    std::vector<double> values;
    std::vector<double> samples;  // of its only row

    const std::vector<double>& observations() const { return samples.empty() ? values : samples; }
  };

  CellStanding standing_of(const Cell& cell) const;

  Objective objective_;
  bool depends_on_hardware_;
  std::vector<Cell> cells_;
  std::unordered_map<uint64_t, size_t> cell_positions_;
  std::unordered_map<uint64_t, StatusCounts> left_out_;
};

// The standings of all the rows, with their positions in `rows`.
std::vector<CellStanding> rank_rows(const std::vector<Row>& rows, const Objective& objective,
                                    const MetricCatalog& catalog);

}  // namespace onward
