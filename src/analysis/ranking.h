#pragma once

#include <unordered_map>

#include "analysis/metric_catalog.h"
#include "analysis/row.h"
#include "analysis/statistics.h"

// The one definition of which cell is better than another. docs/search.md states it for users.
namespace onward {

// One cell in a ranking, with the repeats that it is ranked on.
struct RankedCell {
  std::vector<size_t> rows;    // the positions of the repeats that count, the best first
  Statistics statistics;       // of their values, or of the samples of a lone trial that reported a list
  StatusCounts left_out;       // the statuses of the cell's other repeats
  std::vector<int64_t> steps;  // the distinct values of the spec's `steps` under which `rows` ran

  // Returns whether every repeat has finished, so that the cell's mean is final.
  bool is_complete() const { return left_out.count_if(is_finished) == left_out.total(); }
  // Returns whether the 95% intervals of the two means do not overlap.
  bool differs_clearly_from(const RankedCell& other) const;
};

// Ranks cells by the mean of one objective over their `ok` repeats.
//
// ASHA stops exactly the repeats that look bad, so the mean of the rest flatters a cell. A cell therefore
// ranks behind every cell that had a smaller share of its repeats stopped, whatever their means.
//
// A Ranking keeps only numbers and no rows, so it can follow a large run. It is not thread-safe.
class Ranking {
 public:
  Ranking(Objective objective, const MetricCatalog& catalog);

  // Adds a trial of any status. RankedCell::rows will refer to it by `position`, which the caller chooses.
  void add(const Row& row, size_t position);

  const Objective& objective() const { return objective_; }
  // Returns at most `count` cells, the best first. On a tie, the cell that was added first wins.
  std::vector<RankedCell> best_cells(size_t count = SIZE_MAX) const;

 private:
  struct Cell {
    uint64_t key = 0;  // in `left_out_`
    std::vector<size_t> rows;
    std::vector<double> values;
    std::vector<double> samples;  // only while the cell has one row, and that row has a list of samples
    std::vector<int64_t> steps;

    const std::vector<double>& observations() const { return samples.empty() ? values : samples; }
  };

  StatusCounts left_out_of(const Cell& cell) const;
  RankedCell ranked(const Cell& cell) const;

  Objective objective_;
  bool depends_on_hardware_;
  std::vector<Cell> cells_;
  std::unordered_map<uint64_t, size_t> cell_positions_;
  std::unordered_map<uint64_t, StatusCounts> left_out_;
};

}  // namespace onward
