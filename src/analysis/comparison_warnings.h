#pragma once

#include "analysis/compare.h"

// Adds the alerts, warnings and notes to a Comparison whose verdicts have been given.
namespace onward {

// A dataset with the groups that a Pairing points into.
struct GroupedDataset {
  const Dataset& data;
  const std::vector<Group>& groups;
};

void warn_of_sources(const GroupedDataset& before, const GroupedDataset& after, const Pairing& pairing,
                     Comparison& result);
void warn_of_variants(const GroupedDataset& source, const Pairing& pairing, Comparison& result);

}  // namespace onward
