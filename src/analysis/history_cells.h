#pragma once

#include "analysis/run_sequence.h"

// Decides which rows of a history's runs are the same cell.
namespace onward {

// The repeats of one cell in one run.
struct CellInRun {
  size_t run = 0;  // in RunSequence::runs
  std::vector<const Row*> rows;
};

// One cell, with the runs that have it, in order.
struct HistoryCell {
  Fields key;
  std::vector<CellInRun> runs;
};

struct HistoryCells {
  Strings key;                     // the names that tell the cells apart
  std::vector<HistoryCell> cells;  // in the order in which they first appear
  Strings warnings;
};

// Groups the rows by the names in `key`, or if that is empty, by all that varies within a run. It throws if
// the key would pool different cells of one run, or values in different units.
HistoryCells cells_of(const RunSequence& sequence, const Strings& key);

}  // namespace onward
