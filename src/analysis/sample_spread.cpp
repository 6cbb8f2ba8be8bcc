#include "analysis/sample_spread.h"

#include <algorithm>
#include <cmath>

#include "analysis/statistics.h"
#include "base/pattern.h"

namespace onward {
namespace {

// How far a launch's samples reach below and above its value.
struct SampleSpread {
  double below = 0;
  double above = 0;
};

// The spread is two standard deviations. One pause of the process can make that many times the value, and
// would hide any change, so the spread ends at the least sample and at twice the value. `min` may be NaN.
SampleSpread spread_around(double value, double stddev, double min) {
  return {std::fmin(2 * stddev, std::abs(value - min)), std::fmin(2 * stddev, std::abs(value))};
}

std::optional<SampleSpread> reported_spread(const IndexedRow& row, const std::string& metric) {
  static const Pattern statistic(R"(^(.*[._])?(?:mean|avg|median|min|max|p\d+)(_.*)?$)");
  std::optional<SampleSpread> found;
  statistic.for_each_match(metric, [&](std::span<const std::string_view> parts) {
    const auto beside = [&](std::string_view word) {
      return trial_value(row, fmt::format("{}{}{}", parts[1], word, parts[2]));
    };
    for (const char* word : {"stddev", "stdev", "std"}) {
      if (const double stddev = beside(word); std::isfinite(stddev)) {
        found = spread_around(trial_value(row, metric), stddev, beside("min"));
      }
    }
  });
  return found;
}

std::optional<SampleSpread> sample_spread(const Group& cell, const std::string& metric) {
  if (cell.statuses[Status::ok] != 1) return std::nullopt;
  const IndexedRow& row =
      cell.indexed[std::ranges::find(cell.rows, Status::ok, &Row::status) - cell.rows.begin()];
  const SampleList* list = row.lists.find(metric);
  if (!list || !std::isfinite(mean_of(list->values))) return reported_spread(row, metric);
  const Statistics samples = statistics_of(list->values);
  return spread_around(trial_value(row, metric), samples.stddev.value_or(0), samples.min);
}

}  // namespace

std::optional<bool> is_within_sample_spread(const Group& before, const Group& after,
                                            const std::string& metric) {
  // pytest-benchmark's `ops` is 1 / mean_s.
  if (metric == "ops" && !before.trial_values("mean_s").empty() && !after.trial_values("mean_s").empty()) {
    return is_within_sample_spread(before, after, "mean_s");
  }
  const double rise = mean_of(after.trial_values(metric)) - mean_of(before.trial_values(metric));
  const auto lower = sample_spread(rise > 0 ? before : after, metric);
  const auto higher = sample_spread(rise > 0 ? after : before, metric);
  if (!lower && !higher) return std::nullopt;
  return std::abs(rise) <= (lower ? lower->above : 0) + (higher ? higher->below : 0);
}

}  // namespace onward
