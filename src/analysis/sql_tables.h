#pragma once

#include "analysis/dataset.h"
#include "base/database.h"

namespace onward {

// Answers a query over `trials`, `attempts`, `metrics` and `telemetry`. It fills only those that the query
// names.
Database::Answer query_sources(const std::vector<Source>& sources, std::string_view sql, ReadOptions options,
                               Dataset& data);

}  // namespace onward
