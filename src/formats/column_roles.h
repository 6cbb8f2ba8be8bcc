#pragma once

#include "base/csv.h"

namespace onward {

// What the columns of a plain table mean.

// Which of a plain table's columns the user has named as what.
struct ColumnRoles {
  Strings params;
  Strings metrics;
  bool has_all_params = false;  // then another is guessed to be one only on strong signs
};

enum class Role {
  param,
  metric,
  field,  // of a result, such as `host`, or a label that tells repeats apart
  status,
  exit_code,
  ignored,
};

// One for each column.
std::vector<Role> guess_roles(const CsvTable& table, const ColumnRoles& named);

// Whether the column is a parameter by its name alone, as "params_lr" and "Param: size" are.
bool names_param(const std::string& column);
bool names_error(const std::string& column);
bool names_repeat(const std::string& column);
bool names_unit(const std::string& column);

}  // namespace onward
