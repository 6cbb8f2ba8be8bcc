#include "formats/plain_table.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/error.h"
#include "base/pattern.h"
#include "base/shell_quote.h"
#include "formats/cell_values.h"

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
  if (names_error(name) && cell.is(Value::Kind::text) && !is_one_of(lower(text), "n/a na none -") &&
      !text.empty()) {
    record.fail(text);
  }
}

void set_status(const std::string& column, const Value& cell, Record& record) {
  const std::string text = cell.spelling();
  const auto status = cell.is(Value::Kind::boolean)
                          ? std::optional(cell.is_true() ? Status::ok : Status::failed)
                      : text == "0" ? Status::ok
                                    : status_in_word(text);
  if (status == Status::ok) return;
  if (record.status != Status::oom || status != Status::failed)
    record.status = status.value_or(Status::failed);
  if (!status_named(lower(text)) && record.evidence.empty())
    record.evidence = fmt::format("its {} is {}", column, text);
}

// A row that says `ok` is believed, since a spec's `classify` can make any ending that. Otherwise an exit
// code or a signal fails it.
void judge_ending(const Strings& names, const std::vector<Role>& role, const CsvRow& row, Record& record) {
  bool says_ok = false;
  std::optional<int64_t> signal;
  for (size_t i = 0; i < role.size(); ++i) {
    const Value& cell = cell_at(row, i);
    if (cell.is(Value::Kind::null)) continue;
    if (role[i] == Role::status) {
      set_status(names[i], cell, record);
      says_ok = says_ok || cell.spelling() == "ok";
    } else if (role[i] == Role::exit_code) {
      const std::string text = cell.spelling();
      const auto parts = split(text, ':');  // Slurm writes CODE:SIGNAL
      record.exit_code = Value::infer(parts.front()).as_integer();
      if (parts.size() > 1) signal = parse_integer(parts.back());
    } else if (role[i] == Role::field && lower(names[i]) == "signal") {
      signal = cell.as_integer();
    }
  }
  if (says_ok || record.status != Status::ok || !record.exit_code) return;
  record.exit_with(signal > 0 && record.exit_code == 0 ? std::nullopt : record.exit_code);
}

size_t step_column(const CsvTable& table) {
  return std::ranges::find(table.columns, "step") - table.columns.begin();
}

double step_at(const CsvRow& row, size_t column) { return as_measurement(cell_at(row, column)).as_number(); }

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

void add_row(const Strings& names, const std::vector<Role>& role, const CsvRow& row, double step,
             Record& record) {
  record.params.clear();
  for (size_t i = 0; i < role.size(); ++i) {
    const std::string& name = names[i];
    const Value& cell = cell_at(row, i);
    if (role[i] == Role::param) record.params.push_back({name, without_guard(cell)});
    if (role[i] == Role::field) set_record_field(name, cell, record);
    if (role[i] != Role::metric) continue;
    record.samples.add(name, as_measurement(cell), step);
    if (cell.is(Value::Kind::text) && lower(cell.spelling()) == "oom") record.status = Status::oom;
  }
  judge_ending(names, role, row, record);
}

// Turns a column of times that are written with their units, such as "12 ms" and "1.3 s", into seconds.
void convert_durations(CsvTable& table, const ColumnRoles& roles, Reading& reading) {
  static const Pattern measured(R"((?i)time$|duration|latency|elapsed|^(mean|median|min|max|stddev|error)$)");
  for (size_t i = 0; i < table.columns.size(); ++i) {
    const std::string& name = table.columns[i];
    if (contains(roles.params, name) || names_param(name) ||
        !(measured.is_in(name) || contains(roles.metrics, name)) || table.columns.front() == "trial") {
      continue;
    }
    const auto seconds_at = [&](const CsvRow& row) { return seconds_in(cell_at(row, i).spelling()); };
    if (!std::ranges::all_of(
            table.rows, [&](const CsvRow& row) { return is_unknown(cell_at(row, i)) || seconds_at(row); }))
      continue;
    for (CsvRow& row : table.rows) {
      if (const auto seconds = seconds_at(row)) {
        row.cells[i] = Value::number(*seconds);
        reading.units[name] = "s";
      }
    }
  }
}

// A column of units stays a parameter, so rows in different units are never pooled. If it holds only one
// unit, that is also the unit of the measured values.
void adopt_unit(const CsvTable& table, const std::vector<Role>& role, Reading& reading) {
  static const Pattern takes_unit(
      R"((?i)^(primaryMetric\.)?(score|value|result|mean|median|min|max|stddev)($| error)|^(real_|cpu_)?time$)");
  for (size_t i = 0; i < role.size(); ++i) {
    if (role[i] != Role::param || !names_unit(table.columns[i])) continue;
    const std::string unit = cell_at(table.rows.front(), i).spelling();
    const bool is_shared = is_unit(unit) && std::ranges::all_of(table.rows, [&](const CsvRow& row) {
                             return cell_at(row, i).spelling() == unit;
                           });
    for (size_t j = 0; j < role.size(); ++j) {
      if (role[j] == Role::metric && takes_unit.is_in(table.columns[j]))
        reading.units.emplace(table.columns[j], is_shared ? unit : "");
    }
    return;
  }
}

// A run that failed often leaves a row with the few figures that were known before it failed.
void warn_of_thin_rows(const std::vector<Role>& role, const CsvTable& table, std::string_view file,
                       Reading& reading) {
  const auto metrics = static_cast<size_t>(std::ranges::count(role, Role::metric));
  const auto is_thin = [&](const Record& record) {
    return record.status == Status::ok && 2 * record.samples.all().size() < metrics;
  };
  const size_t count = std::ranges::count_if(reading.records, is_thin);
  // Where most rows are so, each kind of row just has metrics of its own.
  if (count == 0 || 2 * count > reading.records.size() || table.columns.front() == "trial") return;
  const Samples& example = std::ranges::find_if(reading.records, is_thin)->samples;
  size_t lacked = role.size() - 1;
  while (role[lacked] != Role::metric || example.find(table.columns[lacked])) --lacked;
  reading.advice_on_rows.push_back(
      fmt::format("{}: most measurements are missing from {}, such as {}, and those rows count as ok. If "
                  "they failed, say what a row needs: --require {}.",
                  file, count_of(count, "row"), table.columns[lacked], shell_quote(table.columns[lacked])));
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
    has_guessed = has_guessed || (!contains(roles.params, params.back()) && !names_param(params.back()) &&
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

// The columns' names, without the "params." that Onward's own CSV and nested JSON put before a parameter's.
Strings bare_names(const CsvTable& table, const std::vector<Role>& role) {
  std::set<std::string> params;
  for (size_t i = 0; i < role.size(); ++i) {
    if (role[i] == Role::param) params.insert(table.columns[i]);
  }
  Strings names = table.columns;
  for (size_t i = 0; i < role.size(); ++i) {
    if (role[i] == Role::param && names[i].starts_with("params.") && !params.contains(names[i].substr(7)))
      names[i].erase(0, 7);
  }
  return names;
}

}  // namespace

void read_plain_table(CsvTable table, const ColumnRoles& roles, std::string_view file, Reading& reading) {
  const bool has_steps = contains(table.columns, "step") && !contains(roles.params, "step");
  convert_durations(table, roles, reading);
  const std::vector<Role> role =
      guess_roles(table, {roles.params, roles.metrics, roles.has_all_params || has_steps});
  if (std::ranges::find(role, Role::metric) == role.end()) {
    throw bad_input("{} has no column of numbers, so it is not a results file that Onward knows.", file);
  }

  const size_t steps = step_column(table);
  const Strings names = bare_names(table, role);
  std::map<std::string, size_t> curves;
  for (const CsvRow& row : table.rows) {
    const size_t next = reading.records.size();
    const size_t position = has_steps ? curves.emplace(curve_of(table, role, row), next).first->second : next;
    if (position == next) reading.records.emplace_back();
    add_row(names, role, row, step_at(row, steps), reading.records[position]);
  }
  for (Record& record : reading.records) {
    if (record.status == Status::ok && record.samples.all().empty()) {
      record.fail("its row has no measurements");
    }
  }
  adopt_unit(table, role, reading);
  note_guess(table, role, roles, file, reading);
  warn_of_thin_rows(role, table, file, reading);
}

void add_columns(const CsvTable& table, Samples& samples) {
  const size_t steps = step_column(table);
  for (const CsvRow& row : table.rows) {
    const double step = step_at(row, steps);
    samples.begin_line();
    for (size_t i = 0; i < table.columns.size(); ++i) {
      const Value number = as_measurement(row.cells[i]);
      if (i == steps || is_unknown(row.cells[i])) continue;
      samples.add(table.columns[i], number.is(Value::Kind::null) ? row.cells[i] : number, step);
    }
  }
}

}  // namespace onward
