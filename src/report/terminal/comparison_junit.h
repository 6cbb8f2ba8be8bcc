#pragma once

#include "analysis/compare.h"

namespace onward {

// Returns JUnit XML with a test case for each difference and each alert. The failures are those that fail the
// gate. What was not judged, or was judged `inconclusive`, is skipped.
std::string comparison_as_junit(const Comparison& comparison, const MetricCatalog& catalog, const Gate& gate);

}  // namespace onward
