#pragma once

#include "analysis/compare.h"
#include "report/table.h"

namespace onward {

// Returns every field of every difference, for CSV. Each part of the key gets a column.
Table full_comparison_table(const Comparison& comparison);

// Returns a text such as "2 regressed, 83 same".
std::string describe_verdicts(const Comparison& comparison);

// Returns a table for people, the worst verdicts first. A long one leaves out what has not changed.
std::string comparison_as_text(const Comparison& comparison, const MetricCatalog& catalog,
                               std::optional<size_t> width);
// Returns a comment for a pull request: the outcome, what changed, and the rest in a collapsed section.
std::string comparison_as_markdown(const Comparison& comparison, const MetricCatalog& catalog, bool passes);

}  // namespace onward
