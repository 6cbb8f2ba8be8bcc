#pragma once

#include "base/csv.h"
#include "formats/column_roles.h"
#include "formats/record.h"

namespace onward {

// A table that does not say which columns are parameters. Each row is a trial; or with a `step` column, each
// set of parameters is.
void read_plain_table(CsvTable table, const ColumnRoles& roles, std::string_view file, Reading& reading);

// A table that one trial wrote: each column is a metric's samples.
void add_columns(const CsvTable& table, Samples& samples);

}  // namespace onward
