#pragma once

#include "analysis/metric_history.h"

namespace onward {

// A row for each step: `step`, `attempt` and the values. With `all`, superseded rows too, and a field that
// says which. A trial that reports no steps gets a row for each line, and for each item of a list.
std::vector<Fields> step_rows(const MetricHistory& history, bool all);

}  // namespace onward
