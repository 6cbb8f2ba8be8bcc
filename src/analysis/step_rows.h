#pragma once

#include "analysis/dataset.h"
#include "analysis/metric_history.h"

namespace onward {

// Returns the rows of `onward metrics`: one for each step, with `step`, `attempt` and the values. With `all`,
// it includes superseded rows, and a field that marks them. A trial that reports no steps gets a row for each
// line, and for each item of a list.
std::vector<Fields> step_rows(const MetricHistory& history, bool all);

// Makes reading a dataset with `options` append every trial's rows to `rows`, each with a `trial` in front.
void gather_step_rows(ReadOptions& options, bool all, std::vector<Fields>& rows);

}  // namespace onward
