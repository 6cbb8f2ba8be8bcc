#pragma once

#include "base/csv.h"
#include "base/status.h"

// What single cells of another tool's table mean.
namespace onward {

// Rows of JSON objects can be shorter than the table has grown since.
const Value& cell_at(const CsvRow& row, size_t column);
bool is_unknown(const Value& cell);
// Text such as nan and 007 is a number too, where a measurement is wanted. Other text is none.
Value as_measurement(const Value& cell);

// The status that a word such as COMPLETE, PRUNED or OUT_OF_MEMORY stands for.
std::optional<Status> status_in_word(std::string_view word);
// The seconds in "12.5 ms", or in pandas' "0 days 00:01:30.5".
std::optional<double> seconds_in(std::string_view text);
// Whether text is a unit of time, of size, or a rate such as ops/s.
bool is_unit(std::string_view text);
// Removes the " at 0x7f3a..." of a Python object's repr, which differs in every process.
std::string without_addresses(std::string_view text);

}  // namespace onward
