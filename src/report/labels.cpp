#include "report/labels.h"

#include <fmt/core.h>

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

std::string describe_method(const Comparison& comparison) {
  const auto count = [&](bool (*test)(const Difference&)) {
    return std::ranges::count_if(comparison.differences, test);
  };
  const uint64_t tested = count([](const Difference& d) { return d.p_value.has_value(); });
  const uint64_t untested = count([](const Difference& d) {
    return d.before && d.after && !d.p_value && d.verdict != ChangeVerdict::broken;
  });
  std::string text = fmt::format("Paired {}. A change must be over {:g}%",
                                 count_of(comparison.paired_cells, "cell"), 100 * comparison.threshold);
  if (tested > 0) {
    text += fmt::format(" and significant (Welch's test at {:g}%, corrected for {})", 100 * kSignificance,
                        count_of(tested, "test"));
  }
  if (untested == 0) return text + ".";
  if (tested == 0) return text + "; there are no repeats, so the threshold alone decides.";
  return text +
         fmt::format("; for the {} with no repeats, the threshold alone decides.", with_commas(untested));
}

}  // namespace onward
