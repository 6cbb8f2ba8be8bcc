#pragma once

#include <functional>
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
  Strings notes;     // what was passed over or converted, for the user to check
  Strings bad_rows;  // why each was left out
};

enum class BadRows { refused, left_out };

// Whether the caller is known to need a column of this name.
using ColumnHint = std::function<bool(std::string_view name)>;

// Reads a table as people, spreadsheets, pandas and numpy save it: with commas, semicolons or tabs, decimal
// commas, a title, an index column, empty rows and columns, and spaces around cells. `text` is decoded
// already; errors name `file` and the line. A table in which most rows are bad is always refused.
CsvTable read_csv(std::string_view text, std::string_view file, BadRows bad_rows = BadRows::refused,
                  const ColumnHint& is_needed = {});

}  // namespace onward
