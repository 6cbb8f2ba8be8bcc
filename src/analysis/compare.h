#pragma once

#include "analysis/groups.h"
#include "analysis/statistics.h"

namespace onward {

// What happened to one metric of one cell between the old results and the new. The order is the worst first,
// and docs/analysis.md defines each.
enum class ChangeVerdict : uint8_t {
  broken,
  regressed,
  inconclusive,
  improved,
  fixed,
  added,
  removed,
  missing,
  same
};
constexpr std::array<std::string_view, 9> kChangeVerdictNames{
    "broken", "regressed", "inconclusive", "improved", "fixed", "added", "removed", "missing", "same"};
constexpr std::string_view name_of(ChangeVerdict outcome) {
  return kChangeVerdictNames[static_cast<size_t>(outcome)];
}

// A change counts only if its adjusted p-value is at most this.
constexpr double kSignificance = 0.05;

// The old and the new statistics of one metric in one cell, and the verdict on the change.
struct Difference {
  Fields key;  // the cell's values of Comparison::key
  Objective objective;
  std::optional<Statistics> before;
  std::optional<Statistics> after;
  std::optional<double> p_value;  // adjusted for the number of tests; absent without repeats
  ChangeVerdict verdict = ChangeVerdict::same;
  std::string reason;

  // Returns the relative change of the mean, such as 0.1 for a rise of 10%, if both sides have a value.
  std::optional<double> change() const;
};

// The answer of `onward compare`: a Difference for each cell and metric.
struct Comparison {
  Strings key;  // the names by which cells were paired
  std::vector<Difference> differences;
  double threshold = 0;
  uint64_t paired_cells = 0;
  Strings warnings;
  Strings source_warnings;  // from reading the two datasets

  uint64_t count(ChangeVerdict verdict) const;
  // Returns whether nothing is broken or has regressed, and with `is_strict`, nothing is inconclusive either.
  bool passes(bool is_strict) const;
};

// Pairs the cells of two datasets by the names in `key`, and judges each objective in each pair. With an
// empty `key`, cells pair by everything that varies on either side. `threshold` is the smallest relative
// change that counts. Both datasets must have rows. It throws if nothing can be compared.
Comparison compare(const Dataset& before, const Dataset& after, const std::vector<Objective>& objectives,
                   Strings key, double threshold);

// Returns a difference as `compare --format json` shows it.
Fields fields_of(const Difference& difference);

}  // namespace onward
