#pragma once

#include "analysis/cell_pairs.h"

// Finds out whether the two sides of a comparison are the same measurements, or of the same code.
namespace onward {

// Returns the number of pairs whose two cells share an `ok` trial, as when one side is a copy of the other.
uint64_t count_stale_pairs(const Dataset& before, const Dataset& after, std::span<const CellPair> pairs,
                           const Strings& metrics);

// Returns the commit at which a run of the dataset was last started, if all its `ok` trials are from earlier
// starts at other commits. It sees only the runs that ReadOptions::keep_runs has kept.
std::optional<std::string> unmeasured_commit(const Dataset& data);

// Returns the commit at which every `ok` trial of the pairs ran, if it is known and both sides have some.
std::optional<std::string> shared_commit(std::span<const CellPair> pairs);

// Returns the `revisions` of the dataset's runs that name other commits by now. The runs must have been kept.
Strings moved_revisions(const Dataset& data);

}  // namespace onward
