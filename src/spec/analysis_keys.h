#pragma once

#include <array>
#include <map>
#include <optional>

#include "base/expression.h"
#include "base/pattern.h"
#include "spec/yaml.h"

// `metrics`, `collect`, `derive` and `objective`: how figures are made from raw files. They are no part of
// identity.
namespace onward {

enum class Reduce : uint8_t { last, first, min, max, mean, median, sum };
enum class Goal : uint8_t { min, max };
enum class LogStream : uint8_t { both, out, err };

struct Objective {
  std::string metric;
  Goal goal = Goal::min;

  // Lower is better. It is its own inverse.
  double cost_of(double value) const { return goal == Goal::min ? value : -value; }
};

struct MetricRule {
  std::string name;
  std::string from;  // the metric whose samples it takes: its own name, unless given
  std::optional<Pattern> regex;
  LogStream stream = LogStream::both;
  std::optional<Reduce> reduce;
  uint32_t discard = 0;
  std::optional<Goal> goal;
  std::string unit;
};

struct Collector {
  std::string file;  // a shell pattern under the output folder; empty for a stream
  LogStream stream = LogStream::out;
  std::string format;  // one of format_names(), or empty if it is recognised by content
};

struct Derived {
  std::string name;
  Expression expression;
  Strings metrics_used;  // its names that are not parameters
};

struct AnalysisKeys {
  std::vector<MetricRule> metrics;  // added only by rule()
  std::vector<Collector> collect;
  std::vector<Derived> derive;  // each after those that it uses
  std::optional<Objective> objective;
  uint64_t fingerprint = 0;  // of all that the objective's value depends on; 0 if there is none
  std::map<std::string, size_t, std::less<>> rule_positions;  // in `metrics`

  const MetricRule* rule_for(std::string_view metric) const;
  // The rule, made if there is none.
  MetricRule& rule(const std::string& metric);
};

AnalysisKeys read_analysis_keys(const YamlNode& scenario, const Strings& parameter_names);

// What Onward itself measures of every attempt.
const Strings& builtin_metric_names();

}  // namespace onward
