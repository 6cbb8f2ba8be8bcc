#pragma once

#include "analysis/compare.h"

namespace onward {

// Returns a comment for a pull request: the outcome and the worst changes, with the rest in collapsed
// sections. It always fits in a comment on GitHub, and says how much it leaves out.
std::string comparison_as_markdown(const Comparison& comparison, const MetricCatalog& catalog,
                                   const Gate& gate);

}  // namespace onward
