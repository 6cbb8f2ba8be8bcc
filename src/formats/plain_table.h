#pragma once

#include "base/csv.h"
#include "formats/column_roles.h"
#include "formats/record.h"

namespace onward {

// Adds the records of a table that does not say which columns are parameters. Each row is a trial. If there
// is a `step` column, the rows with the same parameters are one trial. Throws if no column holds
// measurements.
void read_plain_table(CsvTable table, const NamedColumns& named, std::string_view file, ResultsFile& results);

// Adds a table that one trial wrote to that trial's samples. Each column is a metric.
void add_columns(const CsvTable& table, Samples& samples);

}  // namespace onward
