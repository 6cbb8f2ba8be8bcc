#pragma once

#include "formats/column_roles.h"
#include "formats/record.h"

// Rewrites whole columns of a plain table, where the meaning of one cell depends on the column's name or on
// the other cells. Each function adds a note or a warning to `results` wherever the user might expect
// otherwise.
namespace onward {

// Turns cells that are written with a unit, such as "12 ms", into numbers. They are converted to the unit
// that the column's name states. If the name states none, a column of measured times is converted to seconds.
// Throws if a cell cannot be converted, or if a column with no stated unit has cells both with and without
// one.
void convert_units(CsvTable& table, const NamedColumns& named, std::string_view file, ResultsFile& results);

// Reads numbers such as "1,234" in a column of measurements, and warns of any other text, which is no value.
void read_text_in_metric(CsvTable& table, size_t column, std::string_view file, ResultsFile& results);

// Turns a parameter's numbers into text if two of them differ only in trailing zeros, as the versions 3.1 and
// 3.10 do. As numbers they would be one value, and their rows would be pooled.
void keep_versions_apart(CsvTable& table, size_t column, std::string_view file, ResultsFile& results);

}  // namespace onward
