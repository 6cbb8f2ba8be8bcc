#pragma once

#include "analysis/groups.h"
#include "report/table.h"

namespace onward {

// The statistics of some metrics for each cell.
struct Summary {
  const Dataset& data;
  const std::vector<Group>& groups;
  Strings metrics;

  std::string as_json(const Group& group) const;
  // Every statistic, a column each.
  Table full_table() const;
  // For people. With `in_depth`, a line for each metric of a cell; otherwise a column for each metric.
  Table brief_table(bool in_depth) const;
};

}  // namespace onward
