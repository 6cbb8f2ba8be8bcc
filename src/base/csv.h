#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/text.h"
#include "base/value.h"

namespace onward {

struct CsvRow {
  size_t line = 0;
  std::vector<Value> cells;  // one for each column; an empty cell is null
};

struct CsvTable {
  Strings columns;
  std::vector<CsvRow> rows;
  Strings notes;  // what was passed over or converted, for the user to check
};

// Reads a table as people and spreadsheets save it: with commas, semicolons or tabs, decimal commas, a title,
// empty rows and columns, and spaces around cells. `text` is decoded already; errors name `file` and the
// line.
CsvTable read_csv(std::string_view text, std::string_view file);

}  // namespace onward
