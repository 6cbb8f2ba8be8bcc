#pragma once

#include <string>

#include "analysis/indexed_row.h"

namespace onward {

// One column of a table that shows rows' fields, parameters and metrics side by side, as CSV and SQL do.
struct FlatColumn {
  std::string name;
  Fields Row::*section = nullptr;  // &Row::params or &Row::metrics; null for a field
  std::string heading = name;      // such as "params.host" if another column has the same name

  // Returns the column's value in a row, or null if the row has none.
  Value of(const IndexedRow& indexed) const;
};

// Returns a column for every field, and for every parameter and metric that any of the rows has.
std::vector<FlatColumn> flat_columns(const std::vector<Row>& rows);

}  // namespace onward
