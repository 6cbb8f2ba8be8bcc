#pragma once

#include <unordered_map>
#include <unordered_set>

#include "analysis/metric_catalog.h"
#include "analysis/row.h"
#include "analysis/statistics.h"

// The one definition of which cell is better than another. docs/ranking.md states it for users.
namespace onward {

// A trial that was stopped early, and its value of the objective.
struct StoppedTrial {
  size_t row = 0;
  double value = 0;
};

// One cell in a ranking, with the repeats that it is ranked on.
struct RankedCell {
  std::vector<size_t> rows;         // the positions of the repeats that count, the best first
  Statistics statistics;            // of their values, or of the samples of a lone trial that reported a list
  StatusCounts left_out;            // the statuses of the cell's other repeats
  std::vector<int64_t> steps;       // the distinct values of the spec's `steps` under which `rows` ran
  std::vector<double> other_means;  // of the objectives after the first
  bool is_on_front = false;         // set only with several objectives
  bool is_confirmed = false;        // whether `rows` are the fresh repeats of `confirm`
  bool is_passed_over = false;      // whether it is not confirmed, although other cells of its scenario are
  // The best stopped trial, if its value beats all of `rows`. Only the first cell of a ranking has this.
  std::optional<StoppedTrial> better_stopped;

  // Returns whether every repeat has finished, so that the cell's mean is final.
  bool is_complete() const { return left_out.count_if(is_finished) == left_out.total(); }
  // Returns whether the 95% intervals of the two means do not overlap.
  bool differs_clearly_from(const RankedCell& other) const;
};

// Ranks cells by the mean of one objective over their `ok` repeats.
//
// ASHA stops exactly the repeats that look bad, so the mean of the rest flatters a cell. A cell therefore
// ranks behind every cell that had a smaller share of its repeats stopped, whatever their means. A cell with
// a repeat that breaks a constraint is not ranked. A finalist of `confirm` counts only by its fresh repeats,
// and ranks ahead of the other cells of its scenario. With several objectives, the Pareto front comes first.
//
// A Ranking keeps only numbers and no rows, so it can follow a large run. It is not thread-safe.
class Ranking {
 public:
  Ranking(Objective objective, const MetricCatalog& catalog, std::vector<Objective> others = {});

  // Adds a trial of any status. RankedCell::rows will refer to it by `position`, which the caller chooses.
  void add(const Row& row, size_t position);

  const Objective& objective() const { return objective_; }
  const std::vector<Objective>& other_objectives() const { return others_; }
  // Returns at most `count` cells, the best first. On a tie, the cell that was added first wins.
  std::vector<RankedCell> best_cells(size_t count = SIZE_MAX) const;

 private:
  struct Cell {
    uint64_t key = 0;       // in `left_out_`
    uint64_t scenario = 0;  // a hash of its name and its batch
    bool is_confirmed = false;
    bool stops_when_precise = false;
    std::vector<size_t> rows;
    std::vector<double> values;
    std::vector<double> other_sums;
    std::vector<double> samples;  // only while the cell has one row, and that row has a list of samples
    std::vector<int64_t> steps;

    const std::vector<double>& observations() const { return samples.empty() ? values : samples; }
  };

  StatusCounts left_out_of(const Cell& cell) const;
  double share_stopped(const Cell& cell) const;
  bool is_passed_over(const Cell& cell) const;
  // Returns the number of each cell's front, which is 0 for all if there is one objective.
  std::vector<size_t> fronts_of(const std::vector<const Cell*>& cells) const;
  RankedCell ranked(const Cell& cell) const;

  Objective objective_;
  std::vector<Objective> others_;
  bool depends_on_hardware_;
  std::vector<Cell> cells_;
  std::optional<StoppedTrial> best_stopped_;
  std::unordered_map<uint64_t, size_t> cell_positions_;
  std::unordered_map<uint64_t, StatusCounts> left_out_;
  std::unordered_set<uint64_t> infeasible_;           // by Cell::key
  std::unordered_set<uint64_t> confirmed_scenarios_;  // by Cell::scenario
};

}  // namespace onward
