#pragma once

#include "analysis/trial_details.h"

namespace onward {

// Returns the text of `onward show`, which is safe to print.
std::string details_as_text(const Row& row, const TrialDetails& details, const MetricCatalog& catalog);

}  // namespace onward
