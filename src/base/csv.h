#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.h"
#include "base/value.h"

namespace onward {

// One row of data in a CsvTable.
struct CsvRow {
  size_t line = 0;           // where the row starts in its file, counting from 1
  std::vector<Value> cells;  // one for each column; an empty cell is null
};

// A parsed table: the names of its columns, its rows as typed values, and what the user should be told.
struct CsvTable {
  Strings columns;
  std::vector<CsvRow> rows;
  Strings notes;     // messages on what was skipped or converted, for the user to check
  Strings bad_rows;  // for each malformed row that was left out, a message that says why
  char separator = ',';
};

// What a table holds, which decides how strictly it is read.
enum class TableKind {
  parameters,  // a spec's `table`, in which a malformed row is an error
  results,     // another program's output, from which a malformed row is left out
};

// Returns whether the caller is known to need a column of this name.
using ColumnHint = std::function<bool(std::string_view name)>;

// Reads a table as people, spreadsheets, pandas and numpy save it: with commas, semicolons or tabs, decimal
// commas, a title, an index column, empty rows and columns, and spaces around cells. `text` is decoded
// already, and errors name `file` and the line. A table in which most rows are malformed is always refused.
CsvTable read_csv(std::string_view text, std::string_view file, TableKind kind = TableKind::parameters,
                  const ColumnHint& is_needed = {});

}  // namespace onward
