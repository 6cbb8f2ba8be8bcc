#pragma once

#include "analysis/groups.h"

namespace onward {

// Returns whether the change of a metric between two cells is no more than the spread of the samples inside
// their launches. Only a cell with a single `ok` trial has such a spread. It comes from the trial's list of
// samples, or else from a standard deviation that is named after the metric, as std_ttft_ms is after
// mean_ttft_ms. It returns nothing if neither cell has one. Both cells must have a value.
std::optional<bool> is_within_sample_spread(const Group& before, const Group& after,
                                            const std::string& metric);

}  // namespace onward
