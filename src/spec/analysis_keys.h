#pragma once

#include <array>
#include <map>
#include <optional>

#include "base/expression.h"
#include "base/pattern.h"
#include "spec/collector.h"
#include "spec/constraint.h"
#include "spec/key.h"

// The keys `metrics`, `collect`, `derive`, `objective` and `constraints`, which say how figures are made from
// an attempt's raw files. They are no part of a trial's identity, so a change to them reruns nothing.
namespace onward {

enum class Reduce : uint8_t { last, first, min, max, mean, median, sum };
enum class Goal : uint8_t { min, max };

// The metric that decides which trial is best.
struct Objective {
  std::string metric;
  Goal goal = Goal::min;

  // Turns a value into a cost, of which a lower one is better. It also turns a cost back into a value.
  double cost_of(double value) const { return goal == Goal::min ? value : -value; }
  bool operator==(const Objective&) const = default;
};

// One entry of `metrics`: where the samples of a metric come from, and how they become one value.
struct MetricRule {
  std::string name;
  std::string from;  // The metric whose samples it takes. By default that is `name`.
  std::optional<Pattern> regex;
  LogStream stream = LogStream::both;
  std::optional<Reduce> reduce;
  uint32_t discard = 0;
  std::optional<Goal> goal;
  std::string unit;
  bool is_optional = false;  // Whether a trial may lack it without a warning.
  std::string fallback;      // The metric whose value it takes in a trial that lacks it.
};

// One entry of `derive`: a metric that is computed from parameters and other metrics.
struct Derived {
  std::string name;
  Expression expression;
  Strings metrics_used;  // The names in the expression that are not parameters.
};

// All the analysis keys of one scenario.
struct AnalysisKeys {
  std::vector<MetricRule> metrics;  // Add to it only through rule().
  std::vector<Collector> collect;
  std::vector<Derived> derive;  // Each comes after those that it uses.
  std::optional<Objective> objective;
  std::vector<Objective> other_objectives;  // Those after the first, if `objective` is a list.
  std::vector<Constraint> constraints;
  std::string maximized_parameter;  // With `method: largest` and no objective, cells are ranked by it.
  uint64_t fingerprint = 0;  // A hash of all that the objective's value depends on, or 0 with no objective.
  std::map<std::string, size_t, std::less<>> rule_positions;  // An index into `metrics`.

  // Returns the metric's rule, or null.
  const MetricRule* rule_for(std::string_view metric) const;
  // Returns the metric's rule, and adds a default one if there is none.
  MetricRule& rule(const std::string& metric);
};

const std::vector<KeyInfo>& analysis_key_infos();
AnalysisKeys read_analysis_keys(const YamlNode& scenario, const Strings& parameter_names);

// Returns the names of the metrics that Onward itself measures for every attempt.
const Strings& builtin_metric_names();

}  // namespace onward
