#pragma once

#include "analysis/compare.h"
#include "report/table.h"

namespace onward {

// The fields of each difference, with a column for each part of the key.
Table full_comparison_table(const Comparison& comparison);

// "2 regressed, 83 same"
std::string describe_verdicts(const Comparison& comparison);

// For people, worst first. A long one leaves out what has not changed.
std::string comparison_as_text(const Comparison& comparison, const MetricCatalog& catalog,
                               std::optional<size_t> width);
// For a pull request: the outcome, what changed, and the rest folded away.
std::string comparison_as_markdown(const Comparison& comparison, const MetricCatalog& catalog, bool passes);

}  // namespace onward
