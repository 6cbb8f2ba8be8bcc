#pragma once

#include "analysis/groups.h"
#include "analysis/statistics.h"

namespace onward {

// Worst first.
enum class Outcome : uint8_t {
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
constexpr std::array<std::string_view, 9> kOutcomeNames{
    "broken", "regressed", "inconclusive", "improved", "fixed", "added", "removed", "missing", "same"};
constexpr std::string_view name_of(Outcome outcome) { return kOutcomeNames[static_cast<size_t>(outcome)]; }

constexpr double kSignificance = 0.05;

// One metric of one cell.
struct Difference {
  Fields key;
  Objective objective;
  std::optional<Statistics> before;
  std::optional<Statistics> after;
  std::optional<double> p_value;  // adjusted for the number of tests; absent without repeats
  Outcome verdict = Outcome::same;
  std::string reason;

  std::optional<double> change() const;
};

struct Comparison {
  Strings key;
  std::vector<Difference> differences;
  double threshold = 0;
  uint64_t paired_cells = 0;
  Strings warnings;
  Strings source_warnings;  // about reading the two sides

  uint64_t count(Outcome verdict) const;
};

// With no `key`, cells pair by all that varies on either side. Throws if there is nothing to compare.
Comparison compare(const Dataset& before, const Dataset& after, const std::vector<Objective>& objectives,
                   Strings key, double threshold);

// Returns a difference as `compare --format json` shows it.
Fields fields_of(const Difference& difference);

}  // namespace onward
