#pragma once

#include <functional>

#include "analysis/ranking.h"

// How every view words a ranking's winner.
namespace onward {

// "loss 0.31", or "loss 0.31 ± 0.02 (n = 3)" with the 95% interval of the mean.
std::string describe_score(const CellStanding& standing, const Objective& objective,
                           const MetricCatalog& catalog);

// Returns a sentence for each reason to doubt the first of `standings`, which must not be empty.
// `row_at` gives the row at one of their positions.
Strings winner_warnings(const std::vector<CellStanding>& standings, const Objective& objective,
                        const MetricCatalog& catalog, const std::function<Row(size_t)>& row_at);

}  // namespace onward
