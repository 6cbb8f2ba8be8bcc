#include "formats/column_roles.h"

#include <algorithm>
#include <set>

#include "base/number.h"
#include "base/pattern.h"

namespace onward {
namespace {

constexpr std::string_view kRowFields =
    "trial scenario repeat status attempts exit_code signal evidence host accelerator_model timestamp source "
    "in_spec step";

// Tells settings from measurements.
class RoleGuess {
 public:
  explicit RoleGuess(const CsvTable& table) : table_(table) {
    for (size_t i = 0; i < table.columns.size(); ++i) {
      if (is_numeric(i) && !is_one_of(lower(table.columns[i]), kRowFields)) last_numeric_ = i;
    }
  }

  Role role_of(size_t column, const ColumnRoles& roles) const {
    const Strings& columns = table_.columns;
    const std::string& name = columns[column];
    // In Onward's own CSV, the parameters stand between these two.
    const bool is_ours = columns.size() > 2 && columns[0] == "trial" && columns[1] == "scenario";
    const auto repeat = static_cast<size_t>(std::ranges::find(columns, "repeat") - columns.begin());
    if (contains(roles.metrics, name)) return Role::metric;
    const bool is_field = is_one_of(is_ours ? name : lower(name), kRowFields) ||
                          (!is_ours && names_error(name) && !is_numeric(column));
    if (is_field && (is_ours || !contains(roles.params, name))) return Role::field;
    if (is_ours) return column < repeat ? Role::param : Role::metric;
    if (contains(roles.params, name)) return Role::param;
    if (names_repeat(name)) return Role::field;
    if (!is_numeric(column)) return Role::param;
    return is_setting(column, roles.has_all_params) ? Role::param : Role::metric;
  }

 private:
  bool is_numeric(size_t column) const {
    size_t numbers = 0;
    size_t others = 0;
    bool has_oom = false;
    for (const CsvRow& row : table_.rows) {
      const Value cell = as_measurement(cell_at(row, column));
      const bool is_number =
          (cell.is(Value::Kind::list) && !cell.children().empty() ? cell.children().front().value : cell)
              .is(Value::Kind::number);
      if (!is_unknown(cell_at(row, column))) ++(is_number ? numbers : others);
      has_oom = has_oom || lower(cell_at(row, column).spelling()) == "oom";
    }
    return numbers >= others && (numbers > 0 || has_oom);
  }

  // Settings are whole or take few values, and are known even for a trial that failed.
  bool is_setting(size_t column, bool must_repeat) const {
    static const Pattern measure(
        R"((?i)^epoch$|time($|[^a-z])|iterations|loss|mem|acc(uracy|$)|score|latency|throughput|flops|per.s|/s|bytes|[_ (\[]([mun]?s|sec\w*|[kmg]i?b)\W?$)");
    static const Pattern setting(
        R"((?i)(^|[_ .])(batch|size|lr|learning.rate|gpus|threads|workers|rank|length|layers)$)");
    const std::string& name = table_.columns[column];
    if (measure.is_in(name)) return false;
    if (setting.is_in(name)) return true;
    if (column == last_numeric_) return false;
    std::set<std::string> distinct;
    bool is_whole = true;
    bool has_failures = false;
    bool outlasts_failure = false;
    for (const CsvRow& row : table_.rows) {
      const Value& cell = cell_at(row, column);
      const bool failed = is_unknown(cell_at(row, last_numeric_));
      has_failures = has_failures || failed;
      if (is_unknown(cell)) continue;
      if (cell.is(Value::Kind::list)) return false;
      outlasts_failure = outlasts_failure || failed;
      is_whole = is_whole && cell.as_integer();
      distinct.insert(cell.canonical());
    }
    return (!has_failures || outlasts_failure) &&
           (((is_whole || column == 0) && !must_repeat) || 2 * distinct.size() <= table_.rows.size());
  }

  const CsvTable& table_;
  size_t last_numeric_ = 0;
};

}  // namespace

std::vector<Role> guess_roles(const CsvTable& table, const ColumnRoles& named) {
  const RoleGuess guess(table);
  std::vector<Role> roles;
  for (size_t i = 0; i < table.columns.size(); ++i) roles.push_back(guess.role_of(i, named));
  return roles;
}

bool names_repeat(const std::string& column) {
  return is_one_of(lower(column), "trial repeat run rep iteration seed date");
}

bool names_error(const std::string& column) {
  return is_one_of(lower(column), "error errors error_message error_messages exception");
}

const Value& cell_at(const CsvRow& row, size_t column) {
  static const Value nothing;
  return column < row.cells.size() ? row.cells[column] : nothing;
}

bool is_unknown(const Value& cell) {
  return cell.is(Value::Kind::null) ||
         (cell.is(Value::Kind::text) &&
          (cell.spelling().starts_with('#') ||
           is_one_of(lower(cell.spelling()), "n/a na none - [n/a] oom error failed timeout")));
}

Value as_measurement(const Value& cell) {
  if (!cell.is(Value::Kind::text)) return cell;
  const auto number = parse_number(cell.spelling());
  return number ? Value::number(*number) : Value();
}

}  // namespace onward
