#pragma once

#include "analysis/change_points.h"
#include "analysis/compare.h"
#include "analysis/run_sequence.h"

namespace onward {

// What `onward history` is asked.
struct HistoryQuestion {
  std::vector<Objective> objectives;
  SequenceOptions sequence;  // with an empty `key`, cells are told apart by all that varies within a run
  double threshold = 0;      // the smallest relative change that is reported
};

// One cell's result in one run.
struct HistoryPoint {
  size_t run = 0;               // in History::runs
  std::optional<double> value;  // the mean of the repeats that have one
  uint32_t repeats = 0;         // how many have one
  Status status = Status::ok;   // if none has: the worst ending
  std::string commit;
  std::optional<double> level;  // the median of the values between the changes before and after it
};

// The results of one cell and metric, with a point for each run that has the cell.
struct HistorySeries {
  Fields key;
  Objective objective;
  std::string unit;
  std::vector<HistoryPoint> points;
};

// A change of level in one series.
struct HistoryChange {
  size_t series = 0;     // in History::series
  size_t first_new = 0;  // in its points
  size_t last_old = 0;   // likewise; the points between the two have no value
  size_t length = 0;     // how many values the new level has
  ChangePoint step;
  ChangeVerdict verdict = ChangeVerdict::inconclusive;
};

// The answer of `onward history`. The `rows` of its runs are empty, so it does not depend on the dataset.
struct History {
  std::vector<HistoryRun> runs;
  std::vector<HistorySeries> series;
  // Both lists have the latest run's changes first, and among those the largest.
  std::vector<HistoryChange> changes;
  std::vector<HistoryChange> unconfirmed;  // steps in the last runs that could still be bad runs
  double threshold = 0;
  uint64_t below_threshold = 0;  // how many changes it left out
  Strings notes;
  Strings warnings;
};

// Follows each cell through the runs, and finds where its level changed. It throws unless some cell has a
// value in two runs.
History find_history(const Dataset& data, const HistoryQuestion& question);

}  // namespace onward
