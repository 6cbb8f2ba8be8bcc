#pragma once

#include "analysis/dataset.h"
#include "spec/analysis_keys.h"

namespace onward {

// The flags that name metrics and parameters, and what they default to.

// The metric to use when none is named. Throws if the rows have none of the usual ones.
std::string usual_timing(const Dataset& data);

// NAME, NAME:min or NAME:max.
struct MetricFlag {
  explicit MetricFlag(const std::string& text);

  // Throws if neither it nor `catalog` says which way is better.
  Objective objective(const MetricCatalog& catalog) const;

  std::string name;
  std::optional<Goal> goal;
};

Objective objective_named(const std::string& text, const Dataset& data);

// "10%" or "0.1".
double parse_threshold(std::string_view text);

// What to compare: the metrics that are `wanted`, else those with a goal, else the time.
std::vector<Objective> objectives_to_compare(Strings wanted, const Dataset& before, const Dataset& after);

// Both throw unless a row of some dataset has the name.
void check_metric(const std::string& name, std::initializer_list<const Dataset*> datasets);

void check_key_name(std::string_view flag, const std::string& name,
                    std::initializer_list<const Dataset*> datasets);

}  // namespace onward
