#pragma once

#include "base/csv.h"
#include "base/csv_records.h"

namespace onward {

// A table's text, split into the line that names the columns and the records below it.
struct CsvLayout {
  char separator = ',';
  CsvRecord header;
  std::vector<CsvRecord> records;  // comments included
  bool has_title = false;
  bool has_commented_header = false;  // as numpy's savetxt writes it
};

// Guesses the separator and finds the header. Throws if the text is empty, or if a title cannot be told from
// the name of a single column.
CsvLayout find_csv_layout(std::string_view text, std::string_view file, const ColumnHint& is_needed);

bool is_comment(const CsvRecord& record);
// The names in a comment such as "# batch,time_s" or "# batch time_s".
Strings names_in_comment(const CsvRecord& comment);

}  // namespace onward
