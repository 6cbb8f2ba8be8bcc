#pragma once

#include "analysis/metric_catalog.h"
#include "cli/running/bisection.h"

namespace onward {

// These two give the answer of `onward bisect`, for programs and for people.
Value bisection_as_value(const BisectRequest& request, const Bisection& bisection,
                         const Repository& repository);
std::string bisection_as_text(const BisectRequest& request, const Bisection& bisection,
                              const Repository& repository, const MetricCatalog& catalog);

}  // namespace onward
