#pragma once

#include "analysis/compare.h"
#include "report/table.h"

namespace onward {

Fields fields_of(const Difference& difference);
// The same, with a column for each part of the key.
Table full_comparison_table(const Comparison& comparison);

// "2 regressed, 83 same"
std::string describe_verdicts(const Comparison& comparison);
// How the verdicts were reached.
std::string describe_method(const Comparison& comparison);

// For people, worst first. A long one leaves out what has not changed.
std::string comparison_as_text(const Comparison& comparison, const Legend& legend,
                               std::optional<size_t> width);
// For a pull request: the outcome, what changed, and the rest folded away.
std::string comparison_as_markdown(const Comparison& comparison, const Legend& legend, bool passes);

}  // namespace onward
