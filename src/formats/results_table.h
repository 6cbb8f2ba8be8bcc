#pragma once

#include <string_view>

#include "base/csv.h"
#include "formats/record.h"

namespace onward {

// Parses the text of a table of results. Leaves out malformed rows and a last number that looks cut off, and
// adds a warning to `results` for each of the two.
CsvTable parse_results_table(std::string_view text, std::string_view file, ResultsFile& results);

// Adds one warning for all the rows that read_csv left out of `table`, if there are any.
void warn_of_bad_rows(const CsvTable& table, ResultsFile& results);

}  // namespace onward
