#pragma once

#include "base/csv.h"

namespace onward {

// Reads a table exactly as Onward 0.1.0 did. That version journaled only a table's text, so the trials of its
// runs and their ids depend on these guesses. Never improve them: that is what read_csv is for.
CsvTable read_table_as_in_first_release(std::string_view text, std::string_view file);

}  // namespace onward
