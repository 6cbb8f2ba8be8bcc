#pragma once

#include "base/csv.h"

// Guesses what each column of a plain table means.
namespace onward {

// The columns of a plain table that the user has named on the command line. These are never guessed.
struct NamedColumns {
  Strings params;   // from --key and --by
  Strings metrics;  // from --metric
  // Whether `params` is meant to be complete. Another column of numbers is then a parameter only on strong
  // signs.
  bool has_all_params = false;
};

// What one column of a plain table holds.
enum class ColumnRole {
  param,
  metric,
  field,         // a field of the result, such as `host` or `error`, or a label that tells repeats apart
  status,        // a word or a truth value that says whether the trial succeeded
  failure_flag,  // a truth value that is true if the trial failed
  exit_code,
  ignored,
};

// Returns the role of each column, in order.
std::vector<ColumnRole> guess_roles(const CsvTable& table, const NamedColumns& named);

// Returns whether the table is the output of `onward results --format csv`.
bool is_onward_table(const CsvTable& table);

// These judge a column by its name alone. They return whether it names a parameter ("params_lr"), an error
// message ("exception"), a label of repeats ("seed"), or the unit of other columns ("time_unit").
bool names_param(const std::string& column);
bool names_error(const std::string& column);
bool names_repeat(const std::string& column);
bool names_unit(const std::string& column);
// Returns whether a column or a key names a commit ("git_sha").
bool names_commit(std::string_view name);

}  // namespace onward
