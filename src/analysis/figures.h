#pragma once

#include "analysis/row.h"
#include "analysis/warnings.h"
#include "formats/samples.h"
#include "spec/analysis_keys.h"

namespace onward {

// Reduces each metric's samples to one value by the rules of `keys`, computes the derived metrics from those,
// and adds them all to `row`. It warns about missing metrics only if the row's status is `ok`.
void add_figures(const Samples& samples, const AnalysisKeys& keys, Row& row, Warnings& warnings);

}  // namespace onward
