#pragma once

#include "analysis/metric_catalog.h"
#include "analysis/row.h"
#include "report/table.h"

namespace onward {

// Returns every field, parameter and metric of the rows, for CSV.
Table full_table(const std::vector<Row>& rows);

// Returns a table for people, with only the columns that tell the rows apart. Parameters that all rows share
// go in the heading. Among the metrics, `first` leads, and the objectives follow.
Table brief_table(const std::vector<Row>& rows, const MetricCatalog& catalog, std::string_view first = {});

}  // namespace onward
