#pragma once

#include "analysis/groups.h"

namespace onward {

// Why the statistics of these metrics may mislead: a sentence for each kind of reason.
Strings measurement_warnings(const std::vector<Group>& groups, const Strings& metrics,
                             const MetricCatalog& catalog);

// Where trials of one cell that are pooled, or cells that stand side by side, come from different settings.
Strings origin_warnings(const std::vector<Group>& groups);

}  // namespace onward
