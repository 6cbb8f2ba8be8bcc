#pragma once

#include "spec/analysis_keys.h"
#include "spec/spec.h"

namespace onward {

// What is known of metrics beyond their values.
class MetricCatalog {
 public:
  MetricCatalog() = default;
  explicit MetricCatalog(const Spec& spec);

  void add(const AnalysisKeys& keys);
  void set_unit(const std::string& metric, const std::string& unit) { units_.emplace(metric, unit); }
  // A metric about whose unit two files disagree has none.
  void set_unit_from_file(const std::string& metric, const std::string& unit);

  // By a spec, or else by the name.
  std::string unit_of(const std::string& metric) const;
  std::optional<Goal> goal_of(const std::string& metric) const;
  bool is_timing(const std::string& metric) const;
  // Whether it tells of the machine or the launch, and so differs between two runs that compute the same.
  bool is_incidental(const std::string& metric) const;
  // Those that a spec gives a goal.
  const Strings& with_goals() const { return with_goals_; }

 private:
  std::map<std::string, std::string> units_;
  std::map<std::string, Goal> goals_;
  Strings with_goals_;
};

}  // namespace onward
