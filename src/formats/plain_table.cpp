#include "formats/plain_table.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/error.h"

namespace onward {
namespace {

// Undoes the apostrophe that keeps a spreadsheet from taking text for a formula.
Value without_guard(const Value& cell) {
  const std::string text = cell.is(Value::Kind::text) ? cell.spelling() : "";
  return text.size() > 1 && text[0] == '\'' && contains("=+-@", text.substr(1, 1))
             ? Value::text(text.substr(1))
             : cell;
}

void set_record_field(const std::string& column, const Value& cell, Record& record) {
  const std::string name = lower(column);
  if (cell.is(Value::Kind::null)) return;
  const std::string text = cell.spelling();
  if (name == "scenario") record.scenario = text;
  if (name == "host") record.host = text;
  if (name == "accelerator_model") record.accelerator_model = text;
  if (name == "timestamp") record.timestamp = parse_timestamp(text);
  if (name == "evidence") record.evidence = text;
  if (name == "exit_code") record.exit_code = cell.as_integer();
  if (names_error(name) && cell.is(Value::Kind::text) && !is_one_of(lower(text), "n/a na none -") &&
      !text.empty()) {
    record.fail(text);
  }
  if (name != "status" ||
      is_one_of(lower(text), "success succeeded pass passed done completed finished true 0")) {
    return;
  }
  record.status = status_named(lower(text)).value_or(Status::failed);
  if (!status_named(lower(text))) record.evidence = "its status is " + text;
}

double step_of(const CsvTable& table, const CsvRow& row) {
  return cell_at(row, std::ranges::find(table.columns, "step") - table.columns.begin()).as_number();
}

// What the rows of one trial share, in a table of steps.
std::string curve_of(const CsvTable& table, const std::vector<Role>& role, const CsvRow& row) {
  std::string key;
  for (size_t i = 0; i < role.size(); ++i) {
    const std::string name = lower(table.columns[i]);
    const bool tells_apart = role[i] == Role::field && name != "date" &&
                             (names_repeat(name) || is_one_of(name, "scenario host accelerator_model"));
    if (role[i] == Role::param || tells_apart) key.append(cell_at(row, i).canonical()).append(",");
  }
  return key;
}

void add_row(const CsvTable& table, const std::vector<Role>& role, const CsvRow& row, Record& record) {
  for (size_t i = 0; i < role.size(); ++i) {
    const std::string& name = table.columns[i];
    const Value& cell = cell_at(row, i);
    if (role[i] == Role::param) {
      set_field(record.params, name.substr(name.starts_with("params.") ? 7 : 0), without_guard(cell));
    }
    if (role[i] == Role::field) set_record_field(name, cell, record);
    if (role[i] != Role::metric) continue;
    record.samples.add(name, as_measurement(cell), step_of(table, row));
    if (cell.is(Value::Kind::text) && lower(cell.spelling()) == "oom") record.status = Status::oom;
  }
}

// Speaks up where a wrong guess would matter: where numbers tell rows apart, or rows are pooled though
// nothing numbers them.
void note_guess(const CsvTable& table, const std::vector<Role>& role, const ColumnRoles& roles,
                std::string_view file, Reading& reading) {
  if (roles.has_all_params || table.columns.front() == "trial") return;
  Strings params;
  bool has_guessed = false;
  bool numbers_repeats = false;
  for (size_t i = 0; i < role.size(); ++i) {
    numbers_repeats = numbers_repeats || names_repeat(table.columns[i]);
    if (role[i] != Role::param) continue;
    params.push_back(table.columns[i]);
    has_guessed = has_guessed || (!contains(roles.params, params.back()) &&
                                  std::ranges::any_of(table.rows, [&](const CsvRow& row) {
                                    return cell_at(row, i).is(Value::Kind::number);
                                  }));
  }
  std::set<std::string> cells;
  for (const Record& record : reading.records) cells.insert(Value::map(record.params).canonical());
  const bool pools =
      cells.size() < reading.records.size() && !numbers_repeats && std::ranges::count(role, Role::metric) > 1;
  if (!has_guessed && !pools) return;
  reading.notes.push_back(fmt::format("{}: taking {} for parameters{}. --key names others.", file,
                                      params.empty() ? "no columns" : join(params, ", "),
                                      pools ? ", and rows that agree in them for repeats" : ""));
}

void add_cells(const std::string& prefix, const json::Node& object, CsvTable& table) {
  for (const json::Node& field : object) {
    const std::string name = prefix + std::string(field.key);
    if (field.kind == json::Kind::object) {
      add_cells(name + ".", field, table);
    } else if (table.columns.size() < kMostMetricNames) {
      add_unique(table.columns, name);
      const size_t column = std::ranges::find(table.columns, name) - table.columns.begin();
      std::vector<Value>& cells = table.rows.back().cells;
      cells.resize(std::max(cells.size(), column + 1));
      cells[column] = Value::from_json(field);
    }
  }
}

}  // namespace

void add_as_row(const json::Node& object, CsvTable& table) {
  table.rows.emplace_back();
  add_cells("", object, table);
}

void read_plain_table(const CsvTable& table, const ColumnRoles& roles, std::string_view file,
                      Reading& reading) {
  const bool has_steps = contains(table.columns, "step") && !contains(roles.params, "step");
  const std::vector<Role> role =
      guess_roles(table, {roles.params, roles.metrics, roles.has_all_params || has_steps});
  if (std::ranges::find(role, Role::metric) == role.end()) {
    throw bad_input("{} has no column of numbers, so it is not a results file that Onward knows.", file);
  }

  std::map<std::string, size_t> curves;
  for (const CsvRow& row : table.rows) {
    const size_t next = reading.records.size();
    const size_t position = has_steps ? curves.emplace(curve_of(table, role, row), next).first->second : next;
    if (position == next) reading.records.emplace_back();
    add_row(table, role, row, reading.records[position]);
  }
  for (Record& record : reading.records) {
    if (record.status == Status::ok && record.samples.all().empty()) {
      record.fail("its row has no measurements");
    }
  }
  note_guess(table, role, roles, file, reading);
}

void add_columns(const CsvTable& table, Samples& samples) {
  for (const CsvRow& row : table.rows) {
    const double step = step_of(table, row);
    for (size_t i = 0; i < table.columns.size(); ++i) {
      const Value number = as_measurement(row.cells[i]);
      if (table.columns[i] == "step" || is_unknown(row.cells[i])) continue;
      samples.add(table.columns[i], number.is(Value::Kind::null) ? row.cells[i] : number, step);
    }
  }
}

}  // namespace onward
