#pragma once

#include "analysis/dataset.h"

namespace onward {

// How much each parameter matters to one metric.
struct Importances {
  struct Entry {
    std::string param;
    double share = 0;
  };

  std::vector<Entry> entries;  // The largest is first, and they sum to 1.
  Strings warnings;
};

// Fits a Gaussian process to the cells' means, and measures how much of its variance goes with each
// parameter, alone or together with others. That is Sobol's total effect, over the search's whole space.
// `data` must have been read with ReadOptions::keep_runs. It throws if there is nothing to compare.
Importances find_importances(const Dataset& data, const Objective& objective);

}  // namespace onward
