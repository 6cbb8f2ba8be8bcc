#pragma once

#include "base/csv.h"
#include "formats/column_roles.h"
#include "formats/record.h"

namespace onward {

// JSON objects as rows. Nested names are joined with dots.
void add_as_row(const json::Node& object, CsvTable& table);

// A table that does not say which columns are parameters. Each row is a trial; or with a `step` column, each
// set of parameters is.
void read_plain_table(const CsvTable& table, const ColumnRoles& roles, std::string_view file,
                      Reading& reading);

// A table that one trial wrote: each column is a metric's samples.
void add_columns(const CsvTable& table, Samples& samples);

}  // namespace onward
