#pragma once

#include "base/csv.h"

namespace onward {

// What the columns and the cells of a plain table mean.

// Which of a plain table's columns the user has named as what.
struct ColumnRoles {
  Strings params;
  Strings metrics;
  bool has_all_params = false;  // then another is guessed to be one only on strong signs
};

enum class Role { param, metric, field };

// One for each column.
std::vector<Role> guess_roles(const CsvTable& table, const ColumnRoles& named);

bool names_error(const std::string& column);
bool names_repeat(const std::string& column);

// Rows of JSON objects can be shorter than the table has grown since.
const Value& cell_at(const CsvRow& row, size_t column);
bool is_unknown(const Value& cell);
// Text such as nan and 007 is a number too, where a measurement is wanted. Other text is none.
Value as_measurement(const Value& cell);

}  // namespace onward
