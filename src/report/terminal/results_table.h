#pragma once

#include "analysis/metric_catalog.h"
#include "analysis/row.h"
#include "report/table.h"

namespace onward {

// Every field, for programs.
Table full_table(const std::vector<Row>& rows);

// For people: only what tells the rows apart. Parameters that all rows share go in the heading.
Table brief_table(const std::vector<Row>& rows, const MetricCatalog& catalog);

}  // namespace onward
