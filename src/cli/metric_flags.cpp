#include "cli/metric_flags.h"

#include <set>

#include "base/number.h"
#include "base/shell_quote.h"
#include "base/suggest.h"
#include "cli/output.h"

namespace onward {
namespace {

Strings names_across(std::initializer_list<const Dataset*> datasets, Fields Row::*section) {
  Strings names;
  for (const Dataset* data : datasets) {
    for (const std::string& name : names_in(data->rows, section)) names.push_back(name);
  }
  return without_duplicates(names);
}

std::optional<std::string> timing_among(const Strings& metrics) {
  for (const char* name : {"wall_s", "real_time_s", "mean_s", "total_time", "time_s"}) {
    if (contains(metrics, name)) return name;
  }
  return std::nullopt;
}

}  // namespace

std::string usual_timing(const Dataset& data) {
  const Strings known = names_in(data.rows, &Row::metrics);
  if (const auto timing = timing_among(known)) return *timing;
  throw bad_input("say which metric with --metric. {}", suggest("", known, "The metrics are"));
}

// A run is timed by wall_s, whatever goals its spec has. Another tool's file may name its main metric.
std::optional<std::string> usual_speedup_metric(const Dataset& data) {
  const Strings known = names_in(data.rows, &Row::metrics);
  const Strings& main = data.catalog.with_goals();
  return main.empty() || contains(known, "wall_s") ? timing_among(known) : main.front();
}

MetricFlag::MetricFlag(const std::string& text) : name(text) {
  if (!text.ends_with(":min") && !text.ends_with(":max")) return;
  goal = text.ends_with(":min") ? Goal::min : Goal::max;
  name.resize(name.size() - 4);
}

Objective MetricFlag::objective(const MetricCatalog& catalog) const {
  if (const auto known = goal ? goal : catalog.goal_of(name)) return {name, *known};
  throw bad_input(
      "which way is better for '{0}'? Write --metric {0}:min or {0}:max, or give it a 'goal' in the spec.",
      name);
}

double parse_threshold(std::string_view text) {
  const bool is_percent = text.ends_with('%');
  const double number = parse_number(trim(text.substr(0, text.size() - (is_percent ? 1 : 0)))).value_or(-1);
  if (!(number >= 0) || std::isinf(number) || (!is_percent && number >= 1)) {
    throw bad_input("--threshold takes a share such as 10% or 0.1, not '{}'.", text);
  }
  return is_percent ? number / 100 : number;
}

ThresholdFlags::ThresholdFlags(const Strings& given) {
  for (const std::string_view text : given) {
    const size_t equals = text.rfind('=');
    if (equals == std::string_view::npos) {
      usual = parse_threshold(text);
    } else {
      by_metric[std::string(trim(text.substr(0, equals)))] = parse_threshold(text.substr(equals + 1));
    }
  }
}

void ThresholdFlags::check(const std::vector<Objective>& objectives) const {
  Strings compared;
  for (const Objective& objective : objectives) compared.push_back(objective.metric);
  for (const auto& [metric, threshold] : by_metric) {
    if (contains(compared, metric)) continue;
    throw bad_input("--threshold: '{}' is not a metric that is being compared. {}", metric,
                    suggest(metric, compared, "Those are"));
  }
}

Objective objective_named(const std::string& text, const Dataset& data) {
  const MetricFlag metric(text);
  check_metric(metric.name, {&data});
  return metric.objective(data.catalog);
}

std::vector<Objective> objectives_to_compare(Strings wanted, const Dataset& before, const Dataset& after) {
  if (wanted.empty()) wanted = after.catalog.with_goals();
  if (wanted.empty()) wanted = before.catalog.with_goals();
  if (wanted.empty()) {
    wanted = {usual_timing(before)};
    Strings others = names_across({&before, &after}, &Row::metrics);
    std::erase_if(others, [](const std::string& name) {
      return is_one_of(name, "wall_s user_s system_s max_rss_bytes mean_user_s mean_system_s");
    });
    if (wanted[0] == "wall_s" && !others.empty()) {
      print_warning(
          fmt::format("only wall_s is compared, since no metric has a goal here. For another, add --metric "
                      "{}:min or :max.",
                      shell_quote(others.front())));
    }
  }
  const Strings names = names_across({&before, &after}, &Row::metrics);
  const std::set<std::string_view> known(names.begin(), names.end());
  const std::set<std::string_view> with_new_goals(after.catalog.with_goals().begin(),
                                                  after.catalog.with_goals().end());
  std::vector<Objective> found;
  for (const std::string& text : wanted) {
    const MetricFlag metric(text);
    if (!known.contains(metric.name)) check_metric(metric.name, {&before, &after});
    const MetricCatalog& catalog =
        with_new_goals.contains(metric.name) || !before.catalog.goal_of(metric.name) ? after.catalog
                                                                                     : before.catalog;
    found.push_back(metric.objective(catalog));
  }
  return found;
}

void check_metric(const std::string& name, std::initializer_list<const Dataset*> datasets) {
  const Strings known = names_across(datasets, &Row::metrics);
  if (contains(known, name)) return;
  throw bad_input("no trial has the metric '{}'. {}", name,
                  contains(known, name.substr(0, name.rfind(':'))) ? "A direction is :min or :max."
                                                                   : suggest(name, known, "The metrics are"));
}

void check_key_name(std::string_view flag, const std::string& name,
                    std::initializer_list<const Dataset*> datasets) {
  Strings known = names_across(datasets, &Row::params);
  for (const char* field : {"scenario", "accelerator_model", "host", "source"}) add_unique(known, field);
  if (!contains(known, name)) {
    throw bad_input("{}: no trial has the parameter '{}'. {}", flag, name, suggest(name, known, "It takes"));
  }
}

}  // namespace onward
