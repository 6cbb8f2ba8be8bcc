#pragma once

#include "analysis/dataset.h"
#include "spec/analysis_keys.h"

// Parses and checks the flags that name metrics and parameters, and supplies their defaults.
namespace onward {

// Returns the timing metric to use when none is named, such as wall_s. It throws if the rows have none.
std::string usual_timing(const Dataset& data);

// Returns the metric that `onward speedup` compares when none is named, or nothing if there is no usual one.
std::optional<std::string> usual_speedup_metric(const Dataset& data);

// The parsed value of --metric, which is NAME, NAME:min or NAME:max.
struct MetricFlag {
  explicit MetricFlag(const std::string& text);

  // Returns the metric with its direction. It throws if neither the flag nor `catalog` gives one.
  Objective objective(const MetricCatalog& catalog) const;

  std::string name;
  std::optional<Goal> goal;
};

// Parses a value of --metric. It throws if no row has that metric, or if its direction is unknown.
Objective objective_named(const std::string& text, const Dataset& data);

// Parses "10%" or "0.1" as 0.1.
double parse_threshold(std::string_view text);

// The parsed values of --threshold, each of which is SHARE or METRIC=SHARE. The last of a kind wins.
struct ThresholdFlags {
  explicit ThresholdFlags(const Strings& given);

  // Throws if a threshold is for a metric that is not among the objectives.
  void check(const std::vector<Objective>& objectives) const;

  double usual = 0.05;
  std::map<std::string, double> by_metric;
};

// Returns what to compare: the `wanted` metrics, else those with a goal, else the usual timing.
std::vector<Objective> objectives_to_compare(Strings wanted, const Dataset& before, const Dataset& after);

// Throws unless a row of some dataset has the metric.
void check_metric(const std::string& name, std::initializer_list<const Dataset*> datasets);

// Throws unless a row of some dataset has the parameter, or it is a field that can pair rows, such as `host`.
void check_key_name(std::string_view flag, const std::string& name,
                    std::initializer_list<const Dataset*> datasets);

}  // namespace onward
