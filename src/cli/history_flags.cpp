#include "cli/history_flags.h"

#include "base/suggest.h"
#include "cli/metric_flags.h"
#include "report/html/report_data.h"

namespace onward {
namespace {

std::vector<Objective> objectives_to_follow(const Dataset& data, Strings metrics) {
  const Strings known = numeric_metrics(data.rows);
  if (metrics.empty()) {
    metrics = data.catalog.with_goals();
    std::erase_if(metrics, [&](const std::string& metric) { return !contains(known, metric); });
  }
  std::vector<Objective> objectives;
  for (const std::string& text : metrics) {
    const MetricFlag metric(text);
    if (!contains(known, metric.name)) check_metric(metric.name, {&data});
    objectives.push_back(metric.objective(data.catalog));
  }
  if (!objectives.empty()) return objectives;
  if (const auto usual = default_objective(data)) return {*usual};
  throw bad_input("say which metric with --metric. {}", suggest("", known, "The metrics are"));
}

}  // namespace

ReadOptions with_dates_and_commits(ReadOptions options) {
  for (const std::string& name : date_and_commit_columns()) add_unique(options.roles.params, name);
  return options;
}

HistoryQuestion history_question(const Dataset& data, const Strings& metrics, const Strings& key,
                                 const std::optional<std::string>& threshold) {
  for (const std::string& name : key) check_key_name("--key", name, {&data});
  return {objectives_to_follow(data, metrics), {.key = key}, parse_threshold(threshold.value_or("0"))};
}

}  // namespace onward
