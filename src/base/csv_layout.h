#pragma once

#include "base/csv.h"
#include "base/csv_records.h"

namespace onward {

// A table's text, split into the record that names the columns and the records below it.
struct CsvLayout {
  char separator = ',';
  CsvRecord header;
  std::vector<CsvRecord> records;  // includes comment lines
  bool has_title = false;
  bool has_commented_header = false;  // the names are in a comment, as numpy's savetxt writes them
};

// Guesses the separator and finds the header. Throws if the text is empty, or if a title cannot be told from
// the name of a single column.
CsvLayout find_csv_layout(std::string_view text, std::string_view file, const ColumnHint& is_needed);

// Returns whether the record is a line that starts with "# ", or Excel's "sep=" line.
bool is_comment(const CsvRecord& record);
// Returns the names in a comment such as "# batch,time_s" or "# batch time_s".
Strings names_in_comment(const CsvRecord& comment);

}  // namespace onward
