#pragma once

#include "analysis/groups.h"
#include "report/table.h"

namespace onward {

// Renders the statistics of `metrics` in each cell, for `onward summary`. `groups` must be the groups of
// `data`, and must not be empty.
struct Summary {
  const Dataset& data;
  const std::vector<Group>& groups;
  Strings metrics;

  // Returns one group's JSON object. Several threads may call it at once.
  std::string as_json(const Group& group) const;
  // Returns a column for every statistic of every metric, for CSV.
  Table full_table() const;
  // Returns a table for people. With `in_depth` it has a row for each metric of each cell, and otherwise a
  // column for each metric.
  Table brief_table(bool in_depth) const;
};

}  // namespace onward
