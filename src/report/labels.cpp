#include "report/labels.h"

#include <fmt/core.h>

#include <cmath>

#include "analysis/statistics.h"
#include "base/unicode.h"

namespace onward {

std::string short_id(TrialId id) { return to_string(id).substr(0, 8); }

std::string trial_label(const TrialDef& trial) {
  constexpr size_t kMaxWidth = 120;
  std::string label = short_id(trial.id);
  for (const std::string& part : {trial.scenario, describe_params(unpack_params(trial.params))}) {
    label.append(part.empty() ? "" : " ").append(part);
  }
  return shortened(printable(label), kMaxWidth) +
         (trial.repeat > 0 ? fmt::format(" (repeat {})", trial.repeat) : "");
}

std::string describe_counts(const StatusCounts& counts) {
  Strings parts;
  counts.for_each_present([&](Status status, uint64_t count) {
    parts.push_back(fmt::format("{} {}", with_commas(count), name_of(status)));
  });
  return join(parts, ", ");
}

Strings by_interest(Strings metrics) {
  std::erase_if(metrics, [](const std::string& name) {
    return is_one_of(name, "user_s system_s mean_user_s mean_system_s");
  });
  std::stable_partition(metrics.begin(), metrics.end(), [](const std::string& name) {
    return !is_one_of(name, "wall_s max_rss_bytes") && !name.starts_with("gpu_");
  });
  return metrics;
}

std::string describe_change(double change) {
  if (std::isinf(change)) return change > 0 ? "up from 0" : "down from 0";
  return fmt::format("{:+.1f}%", 100 * change);
}

std::string describe_overall(const OverallChange& overall) {
  const std::string subject = fmt::format("Geometric mean of {}{}{}", overall.objective.metric,
                                          overall.variant.empty() ? "" : " for ", overall.variant);
  if (!overall.change) return subject + ": none, since no cell is above 0 on both sides.";
  return fmt::format("{}: {} over {} of {}.", subject, describe_change(*overall.change),
                     with_commas(overall.cells), count_of(overall.all_cells, "cell"));
}

std::string describe_method(const Comparison& comparison) {
  const auto count = [&](NoiseTest test) -> uint64_t {
    return std::ranges::count_if(comparison.differences, [&](const Difference& d) {
      return d.before && d.after && d.test == test && d.verdict != ChangeVerdict::broken;
    });
  };
  const uint64_t paired = count(NoiseTest::paired);
  const uint64_t welch = count(NoiseTest::welch);
  const uint64_t spread = count(NoiseTest::spread);
  const uint64_t untested = count(NoiseTest::none);
  std::string text = fmt::format(
      "Paired {}{}{}. A change must be over {:g}%", count_of(comparison.paired_cells, "cell"),
      comparison.baseline.empty() ? "" : " with ", comparison.baseline, 100 * comparison.threshold);
  Strings own;
  for (const auto& [metric, threshold] : comparison.metric_thresholds) {
    own.push_back(fmt::format("{:g}% for {}", 100 * threshold, metric));
  }
  if (!own.empty()) text += fmt::format(" ({})", join(own, ", "));
  if (paired + welch > 0) {
    text += fmt::format(" and significant ({} at {:g}%, corrected for {})",
                        paired > 0 ? "a t-test of paired rounds" : "Welch's test", 100 * kSignificance,
                        count_of(paired + welch, "test"));
  }
  if (paired > 0 && welch > 0) {
    text += fmt::format("; for the {} with too few shared rounds, the test is Welch's", with_commas(welch));
  }
  if (spread > 0) {
    text += fmt::format("; for the {} with one launch, it must also pass the spread of the samples",
                        with_commas(spread));
  }
  if (untested > 0) {
    text +=
        paired + welch + spread == 0
            ? "; there are no repeats, so the threshold alone decides"
            : fmt::format("; for the {} with no repeats, the threshold alone decides", with_commas(untested));
  }
  return text + (paired > 0 ? ". Paired rounds are averaged by their geometric mean." : ".");
}

}  // namespace onward
