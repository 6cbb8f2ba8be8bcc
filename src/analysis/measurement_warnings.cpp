#include "analysis/measurement_warnings.h"

#include <algorithm>
#include <cmath>

#include "analysis/statistics.h"
#include "base/unicode.h"

namespace onward {
namespace {

std::string name_cell(const Group& group) { return shortened(printable(group.label()), 100); }

// Warns about outliers, and returns whether there were any.
bool check_spread(const Group& group, const std::string& metric, const MetricCatalog& catalog,
                  Warnings& warnings) {
  constexpr double kJitterOfALaunch = 0.02;
  if (is_one_of(metric, "max_rss_bytes user_s system_s")) return false;
  const std::vector<double> values = group.observations(metric);
  const std::vector<size_t> outliers = outliers_in(values);
  if (outliers.empty()) return false;
  const double median = median_of(values);
  const double odd = values[outliers.front()];
  if (metric == "wall_s" && std::abs(odd - median) < kJitterOfALaunch) return false;

  const auto text = [&](double value) { return format_quantity(value, catalog.unit_of(metric)); };
  const std::string contrast =
      fmt::format("{} is {} against a median of {}", metric, text(odd), text(median));
  const bool is_worse = catalog.goal_of(metric) == Goal::max ? odd < median : odd > median;
  if (outliers.front() != 0 || !is_worse || !catalog.is_timing(metric)) {
    warnings.add(
        "outlier",
        fmt::format("{} has {}: {}. The median may be more reliable than the mean.", name_cell(group),
                    outliers.size() == 1 ? "an outlier" : count_of(outliers.size(), "outlier"), contrast));
  } else if (group.statuses[Status::ok] == 1) {
    warnings.add(
        "sample",
        fmt::format("{} has a slow first sample: {}. 'discard' in the spec, or --discard, leaves it out.",
                    name_cell(group), contrast));
  } else {
    warnings.add("repeat",
                 fmt::format("{} has a slow first repeat: {}. 'warmup: 1' would launch it once beforehand.",
                             name_cell(group), contrast));
  }
  return true;
}

void check_values(const Group& group, const std::string& metric, Warnings& warnings) {
  if (group.statuses[Status::ok] > 1 && group.has_unused_samples(metric)) {
    warnings.add("last", fmt::format("{} has a list of samples of {} in each trial, of which only the last "
                                     "counts. 'reduce: mean' in the spec, or --discard 0, uses them all.",
                                     name_cell(group), metric));
  }
  if (const uint64_t count = group.count_not_finite(metric); count > 0) {
    warnings.add("finite " + metric,
                 fmt::format("{} has {} whose {} is NaN or infinite, left out of its statistics.",
                             name_cell(group), count_of(count, "trial"), metric));
  }
}

}  // namespace

std::set<bool> starts_of(const std::vector<Group>& groups) {
  std::set<bool> starts;
  for (const Group& group : groups) {
    for (const Row* row : group.rows) {
      if (row->status == Status::ok) starts.insert(row->conditions.started_warm);
    }
  }
  return starts;
}

bool has_start_up(const Strings& metrics) {
  return std::ranges::any_of(
      metrics, [](const std::string& metric) { return is_one_of(metric, "wall_s user_s system_s"); });
}

Strings measurement_warnings(const std::vector<Group>& groups, const Strings& metrics,
                             const MetricCatalog& catalog) {
  Warnings warnings;
  for (const Group& group : groups) {
    bool has_outlier = false;
    for (const std::string& metric : metrics) {
      check_values(group, metric, warnings);
      has_outlier = has_outlier || check_spread(group, metric, catalog, warnings);
    }
  }

  uint64_t concurrent = 0;
  uint64_t resumed = 0;
  uint64_t throttled = 0;
  Strings reasons;
  for (const Group& group : groups) {
    for (const Row* row : group.rows) {
      if (row->status != Status::ok) continue;
      concurrent += row->conditions.ran_concurrently ? 1 : 0;
      resumed += row->conditions.was_resumed ? 1 : 0;
      throttled += row->conditions.throttling.empty() ? 0 : 1;
      for (const std::string& reason : row->conditions.throttling) add_unique(reasons, reason);
    }
  }
  Strings lines = warnings.lines("other cell");
  if (resumed > 0 && contains(metrics, "wall_s")) {
    lines.push_back(fmt::format("{} resumed from a checkpoint, and wall_s covers only the last attempt.",
                                count_of(resumed, "trial")));
  }
  if (starts_of(groups).size() > 1 && has_start_up(metrics)) {
    lines.emplace_back(kMixedStartsWarning);
  }
  if (throttled > 0) {
    lines.push_back(
        fmt::format("the GPU was throttled during {} ({}), so timings depend on its power and cooling.",
                    count_of(throttled, "trial"), join(reasons, ", ")));
  }
  if (concurrent > 0 &&
      std::ranges::any_of(metrics, [&](const std::string& metric) { return catalog.is_timing(metric); })) {
    lines.push_back(fmt::format(
        "{} ran while other trials ran on the same host, which can change timings. -j1 runs one at a time.",
        count_of(concurrent, "trial")));
  }
  return lines;
}

Strings origin_warnings(const std::vector<Group>& groups) {
  Warnings warnings;
  Strings commits;
  Strings images;
  for (const Group& group : groups) {
    const RunConditions* first = nullptr;
    bool resources_differ = false;
    bool contexts_differ = false;
    for (const Row* row : group.rows) {
      if (row->status != Status::ok || row->conditions.context == 0) continue;
      if (!row->conditions.commit.empty()) add_unique(commits, row->conditions.commit);
      if (!row->conditions.image.empty()) add_unique(images, *row->conditions.image);
      if (!first) first = &row->conditions;
      resources_differ = resources_differ || first->needs != row->conditions.needs;
      contexts_differ = contexts_differ || first->context != row->conditions.context;
    }
    if (resources_differ) {
      warnings.add("resources", name_cell(group) + " pools trials that had different resources.");
    }
    if (contexts_differ) {
      warnings.add("contexts", name_cell(group) +
                                   " pools trials with a different command, env, seed or files. 'onward "
                                   "compare' keeps two runs apart.");
    }
  }
  Strings lines = warnings.lines("other cell");
  if (commits.size() > 1) {
    lines.push_back(fmt::format("the results come from different commits: {}.", join(commits, ", ")));
  }
  if (images.size() > 1) {
    lines.push_back(fmt::format("the results come from different images: {}.", join(images, ", ")));
  }
  return lines;
}

}  // namespace onward
