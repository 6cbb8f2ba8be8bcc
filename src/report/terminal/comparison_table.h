#pragma once

#include "analysis/compare.h"
#include "report/table.h"

namespace onward {

using Differences = std::vector<const Difference*>;

// Returns whether the verdict is `same` or `missing`.
bool is_unchanged(const Difference* difference);
// Returns the differences in the order of their verdicts.
Differences worst_first(const Comparison& comparison);

// Returns a table of some differences for people. What their keys share is in its heading.
Table brief_comparison(const Comparison& comparison, std::span<const Difference* const> shown,
                       const MetricCatalog& catalog);
// Returns every field of every difference, for CSV. Each part of the key gets a column.
Table full_comparison_table(const Comparison& comparison);

// Returns a text such as "2 regressed, 83 same".
std::string describe_verdicts(const Comparison& comparison);

// Returns a table for people, the worst verdicts first. A long one leaves out what has not changed.
std::string comparison_as_text(const Comparison& comparison, const MetricCatalog& catalog,
                               std::optional<size_t> width);

}  // namespace onward
