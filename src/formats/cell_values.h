#pragma once

#include "base/csv.h"
#include "base/status.h"

// Interprets single cells of another tool's table.
namespace onward {

// Returns the cell, or null if the row is shorter. A row from a JSON object lacks the columns that only later
// objects have.
const Value& cell_at(const CsvRow& row, size_t column);
// Returns whether the cell is empty or only marks a missing value, as "n/a", "#DIV/0!" and "OOM" do.
bool is_unknown(const Value& cell);
// Returns the cell as a measurement: text such as nan and 007 becomes a number, and other text becomes null.
Value as_measurement(const Value& cell);

// Returns the status that a word such as COMPLETE, PRUNED or OUT_OF_MEMORY stands for.
std::optional<Status> status_in_word(std::string_view word);
// Returns the value of a number that is written with commas between its thousands, such as "1,234.5".
std::optional<double> grouped_number_in(std::string_view text);
// Returns whether text is a unit of time, a unit of size, or a rate such as ops/s.
bool is_unit(std::string_view text);
// Removes the " at 0x7f3a..." of a Python object's repr, which differs in every process.
std::string without_addresses(std::string_view text);

}  // namespace onward
