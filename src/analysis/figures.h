#pragma once

#include "analysis/row.h"
#include "analysis/warnings.h"
#include "formats/samples.h"
#include "spec/analysis_keys.h"

namespace onward {

// Adds to `row` a value for each metric, by the rules of `keys`, and then what is derived from those.
void add_figures(const Samples& samples, const AnalysisKeys& keys, Row& row, Warnings& warnings);

}  // namespace onward
