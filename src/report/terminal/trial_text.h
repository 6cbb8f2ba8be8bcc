#pragma once

#include "analysis/metric_catalog.h"
#include "analysis/row.h"

namespace onward {

// What `show` adds to a trial's row.
struct TrialDetails {
  std::vector<Fields> history;
  std::vector<Fields> checkpoints;
  std::vector<Fields> schedule;
  std::string command;
};

// For people. It is safe to print.
std::string details_as_text(const Row& row, const TrialDetails& details, const MetricCatalog& catalog);

}  // namespace onward
