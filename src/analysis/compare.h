#pragma once

#include <set>

#include "analysis/statistics.h"
#include "analysis/variant_pairs.h"

namespace onward {

// What happened to one metric of one cell between the old results and the new. The order is the worst first,
// and docs/compare.md defines each.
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

// What tells a change from noise. With `none`, the threshold alone decides.
enum class NoiseTest : uint8_t { none, paired, welch, spread };
constexpr std::array<std::string_view, 4> kNoiseTestNames{"", "paired", "welch", "spread"};

// The old and the new statistics of one metric in one cell, and the verdict on the change.
struct Difference {
  Fields key;  // the cell's values of Comparison::key
  Objective objective;
  // Under the paired test, these are of the rounds that both sides have, and their means are PairedTest's.
  std::optional<Statistics> before;
  std::optional<Statistics> after;
  NoiseTest test = NoiseTest::none;
  std::optional<double> p_value;  // adjusted for the number of tests; absent without repeats
  bool is_within_spread = false;  // see is_within_sample_spread
  ChangeVerdict verdict = ChangeVerdict::same;
  std::string reason;
  size_t overall = 0;  // in Comparison::overall

  // Returns the relative change of the mean, such as 0.1 for a rise of 10%, if both sides have a value.
  std::optional<double> change() const;
};

// The change of one metric over all cells of one variant.
struct OverallChange {
  std::string variant;  // such as "revision=HEAD"; empty between two sources
  Objective objective;
  std::optional<double> change;  // the geometric mean of new / old, less 1
  uint64_t cells = 0;            // those in the mean, which have a value above 0 on both sides
  uint64_t all_cells = 0;
};

// The answer of `onward compare`: a Difference for each cell and metric.
struct Comparison {
  Strings key;           // the names that tell the cells apart
  std::string baseline;  // such as "revision=main"; empty between two sources
  std::vector<Difference> differences;
  std::vector<OverallChange> overall;
  double threshold = 0;                             // for the metrics that have none of their own
  std::map<std::string, double> metric_thresholds;  // for the others
  uint64_t paired_cells = 0;
  Strings alerts;  // reasons why the verdicts say little of the change, even if all are good
  Strings warnings;
  Strings source_warnings;  // from reading the datasets
  Strings notes;

  uint64_t count(ChangeVerdict verdict) const;
  double threshold_of(const std::string& metric) const;
};

// Says what makes a comparison fail.
struct Gate {
  std::set<ChangeVerdict> failing{ChangeVerdict::broken, ChangeVerdict::regressed};
  bool fails_on_alerts = false;

  bool fails(const Difference& difference) const { return failing.contains(difference.verdict); }
  bool fails(const Comparison& comparison) const;
};

// Pairs the cells of two datasets as pair_sources does, and judges each objective in each pair. `threshold`
// is the smallest relative change that counts, unless `metric_thresholds` has one for the metric. Both
// datasets must have rows. It throws if nothing can be compared.
Comparison compare(const Dataset& before, const Dataset& after, const std::vector<Objective>& objectives,
                   Strings key, double threshold, std::map<std::string, double> metric_thresholds = {});

// Does the same between the variants of one dataset, which pair as in pair_variants. Two cells get the paired
// test if most trials of the smaller one are shared_rounds, for which rows need their `repeat` and
// `timestamp`.
Comparison compare_variants(const Dataset& data, const VariantChoice& choice,
                            const std::vector<Objective>& objectives, Strings key, double threshold,
                            std::map<std::string, double> metric_thresholds = {});

// Returns what the page shows of a difference.
Fields fields_of(const Difference& difference);
// Returns a difference as `compare --format json` shows it: those fields, and what holds for the comparison.
Fields fields_of(const Difference& difference, const Comparison& comparison);

}  // namespace onward
