#pragma once

#include "spec/cells.h"
#include "store/run_folder.h"

namespace onward {

// Returns the metrics that a scenario's `precision` applies to.
Strings precise_metrics(const Scenario& scenario);

// Returns half the width of the mean's interval as a share of the mean, for repeats that stop once it is
// narrow. It is infinite for one value, and absent for none.
std::optional<double> relative_margin(const std::vector<double>& values);

// Works out how precisely the means of cells are known. It reads each attempt's raw files only once. The run
// must outlive it, and one thread at a time may use it.
class CellMargins {
 public:
  explicit CellMargins(const RunFolder& run) : run_(run) {}

  // Returns the widest relative_margin among the precise_metrics, over the `ok` trials of the first
  // `repeats`.
  std::optional<double> of(const Cell& cell, uint32_t repeats);

 private:
  const RunFolder& run_;
  // The key is a trial and its number of attempts. Each value is NaN if the trial lacks that metric.
  std::map<std::pair<TrialId, size_t>, std::vector<double>> values_;
};

}  // namespace onward
