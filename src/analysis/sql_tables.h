#pragma once

#include "analysis/dataset.h"

namespace onward {

// The answer to a query.
struct SqlResult {
  Strings columns;  // made unique with a suffix such as _2, so that they can be the keys of a JSON object
  std::vector<std::vector<Value>> rows;
  Dataset data;  // what was read, with its notes and warnings
};

// Loads `sources` into the SQLite tables `trials`, `attempts`, `metrics` and `telemetry`, and runs `sql` on
// them. The last three are costly, so each is filled only if the query mentions it.
SqlResult query_sources(const std::vector<Source>& sources, std::string_view sql, ReadOptions options);

}  // namespace onward
