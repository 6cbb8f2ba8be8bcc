#pragma once

#include <string>

#include "analysis/indexed_row.h"

namespace onward {

// A field, a parameter or a metric as a column of one flat table.
struct FlatColumn {
  std::string name;
  Fields Row::*section = nullptr;  // null for a field
  std::string heading = name;      // with the section in front, if another column has the name

  Value of(const IndexedRow& indexed) const;
};

std::vector<FlatColumn> flat_columns(const std::vector<Row>& rows);

}  // namespace onward
