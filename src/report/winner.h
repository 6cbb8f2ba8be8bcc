#pragma once

#include <functional>

#include "analysis/ranking.h"

// How every view words a ranking's winner.
namespace onward {

// "loss 0.31", or "loss 0.31 ± 0.02 (n = 3)" with the 95% interval of the mean.
std::string describe_score(const CellStanding& standing, const Aim& aim, const Legend& legend);

// Returns a sentence for each reason to doubt the first of `standings`, which must not be empty.
// `row_at` gives the row at one of their positions.
Strings doubts_about_winner(const std::vector<CellStanding>& standings, const Aim& aim, const Legend& legend,
                            const std::function<Row(size_t)>& row_at);

}  // namespace onward
