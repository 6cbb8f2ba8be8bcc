#include "formats/plain_table.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/error.h"
#include "base/pattern.h"
#include "base/shell_quote.h"
#include "formats/cell_values.h"
#include "formats/column_values.h"

namespace onward {
namespace {

// Undoes the apostrophe that keeps a spreadsheet from taking text for a formula.
Value without_formula_guard(const Value& cell) {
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
}

// Returns whether a cell of a column such as `error` reports one: it is true, a message, or a list of them.
bool reports_error(const Value& cell) {
  if (cell.is(Value::Kind::boolean)) return cell.is_true();
  if (cell.is(Value::Kind::list)) {
    return std::ranges::any_of(cell.children(), [](const Field& item) { return reports_error(item.value); });
  }
  if (!cell.is(Value::Kind::text) || as_measurement(cell).is(Value::Kind::number)) return false;
  const std::string text = lower(trim(cell.spelling()));
  return !text.empty() && !text.starts_with('#') &&
         !is_one_of(text, "n/a [n/a] na none null false no ok - ? []");
}

void set_error(const std::string& column, const Value& cell, Record& record) {
  if (!reports_error(cell)) return;
  record.fail(cell.is(Value::Kind::boolean) ? fmt::format("its {} is {}", column, cell.spelling())
                                            : cell.spelling());
  if (lower(cell.spelling()) == "oom") record.status = Status::oom;
}

void set_failure_flag(const std::string& column, Record& record) {
  if (record.status == Status::ok || record.status == Status::failed) {
    record.status = status_in_word(column).value_or(Status::failed);
  }
  if (record.evidence.empty()) record.evidence = fmt::format("its {} is true", column);
}

void set_status(const std::string& column, const Value& cell, Record& record) {
  const std::string text = cell.spelling();
  const auto status = cell.is(Value::Kind::boolean)
                          ? std::optional(cell.is_true() ? Status::ok : Status::failed)
                      : text == "0" ? Status::ok
                                    : status_in_word(text);
  if (status == Status::ok) return;
  if (record.status != Status::oom || status != Status::failed) {
    record.status = status.value_or(Status::failed);
  }
  if (!status_named(lower(text)) && record.evidence.empty()) {
    record.evidence = fmt::format("its {} is {}", column, text);
  }
}

// Sets the record's status and exit code. A row that says `ok` is believed, since a spec's `classify` can
// make any ending that. Otherwise an exit code or a signal fails it.
void set_outcome(const Strings& names, const std::vector<ColumnRole>& roles, const CsvRow& row,
                 Record& record) {
  bool says_ok = false;
  std::optional<int64_t> signal;
  for (size_t i = 0; i < roles.size(); ++i) {
    const Value& cell = cell_at(row, i);
    if (cell.is(Value::Kind::null)) continue;
    if (roles[i] == ColumnRole::status) {
      set_status(names[i], cell, record);
      says_ok = says_ok || cell.spelling() == "ok";
    } else if (roles[i] == ColumnRole::failure_flag) {
      if (cell.is_true()) set_failure_flag(names[i], record);
    } else if (roles[i] == ColumnRole::exit_code) {
      const std::string text = cell.spelling();
      const auto parts = split(text, ':');  // Slurm writes CODE:SIGNAL
      record.exit_code = Value::infer(parts.front()).as_integer();
      if (parts.size() > 1) signal = parse_integer(parts.back());
    } else if (roles[i] == ColumnRole::field && lower(names[i]) == "signal") {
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

// Returns a key that is equal for the rows of one trial, in a table with a `step` column.
std::string trial_key_of(const CsvTable& table, const std::vector<ColumnRole>& roles, const CsvRow& row) {
  std::string key;
  for (size_t i = 0; i < roles.size(); ++i) {
    const std::string name = lower(table.columns[i]);
    const bool separates_trials = roles[i] == ColumnRole::field && name != "date" &&
                                  (names_repeat(name) || is_one_of(name, "scenario host accelerator_model"));
    if (roles[i] == ColumnRole::param || separates_trials) {
      key.append(cell_at(row, i).canonical()).append(",");
    }
  }
  return key;
}

void add_row(const Strings& names, const std::vector<ColumnRole>& roles, const NamedColumns& named,
             const CsvRow& row, double step, Record& record) {
  record.params.clear();
  for (size_t i = 0; i < roles.size(); ++i) {
    const std::string& name = names[i];
    const Value& cell = cell_at(row, i);
    if (roles[i] == ColumnRole::param) record.params.push_back({name, without_formula_guard(cell)});
    if (roles[i] == ColumnRole::field) set_record_field(name, cell, record);
    // A commit stays a parameter too, so that the rows of two commits are never pooled.
    if (roles[i] == ColumnRole::param && names_commit(name) && !is_unknown(cell)) {
      record.commit = cell.spelling();
    }
    // A column of errors is a metric if most of its cells are 0 or NaN, but a message in it still counts.
    if (roles[i] != ColumnRole::param && names_error(name) && !contains(named.metrics, name)) {
      set_error(name, cell, record);
    }
    if (roles[i] != ColumnRole::metric) continue;
    record.samples.add(name, as_measurement(cell), step);
    if (cell.is(Value::Kind::text) && lower(cell.spelling()) == "oom") record.status = Status::oom;
  }
  set_outcome(names, roles, row, record);
}

// A column of units stays a parameter, so rows in different units are never pooled. If it holds only one
// unit, that is also the unit of the measured values.
void adopt_unit(const CsvTable& table, const std::vector<ColumnRole>& roles, ResultsFile& results) {
  static const Pattern takes_unit(
      R"((?i)^(primaryMetric\.)?(score|value|result|mean|median|min|max|stddev)($| error)|^(real_|cpu_)?time$)");
  for (size_t i = 0; i < roles.size(); ++i) {
    if (roles[i] != ColumnRole::param || !names_unit(table.columns[i])) continue;
    const std::string unit = cell_at(table.rows.front(), i).spelling();
    const bool is_shared = is_unit(unit) && std::ranges::all_of(table.rows, [&](const CsvRow& row) {
                             return cell_at(row, i).spelling() == unit;
                           });
    for (size_t j = 0; j < roles.size(); ++j) {
      if (roles[j] == ColumnRole::metric && takes_unit.is_in(table.columns[j])) {
        results.units.emplace(table.columns[j], is_shared ? unit : "");
      }
    }
    return;
  }
}

// A run that failed often leaves a row with the few figures that were known before it failed.
void warn_of_sparse_rows(const std::vector<ColumnRole>& roles, const CsvTable& table, std::string_view file,
                         ResultsFile& results) {
  const auto metrics = static_cast<size_t>(std::ranges::count(roles, ColumnRole::metric));
  const auto is_sparse = [&](const Record& record) {
    return record.status == Status::ok && 2 * record.samples.all().size() < metrics;
  };
  const size_t count = std::ranges::count_if(results.records, is_sparse);
  // Where most rows are so, each kind of row just has metrics of its own.
  if (count == 0 || 2 * count > results.records.size() || table.columns.front() == "trial") return;
  const Samples& example = std::ranges::find_if(results.records, is_sparse)->samples;
  size_t missing = roles.size() - 1;
  while (roles[missing] != ColumnRole::metric || example.find(table.columns[missing])) --missing;
  results.sparse_row_warnings.push_back(
      fmt::format("{}: most measurements are missing from {}, such as {}, and those rows count as ok. If "
                  "they failed, say what a row needs: --require {}.",
                  file, count_of(count, "row"), table.columns[missing], shell_quote(table.columns[missing])));
}

// Adds a note where a wrong guess would matter: where a column of numbers was taken for a parameter, or where
// rows are pooled as repeats though no column numbers them.
void note_guess(const CsvTable& table, const std::vector<ColumnRole>& roles, const NamedColumns& named,
                std::string_view file, ResultsFile& results) {
  if (named.has_all_params || table.columns.front() == "trial") return;
  Strings params;
  bool has_guessed = false;
  bool numbers_repeats = false;
  for (size_t i = 0; i < roles.size(); ++i) {
    numbers_repeats = numbers_repeats || names_repeat(table.columns[i]);
    if (roles[i] != ColumnRole::param) continue;
    params.push_back(table.columns[i]);
    has_guessed = has_guessed || (!contains(named.params, params.back()) && !names_param(params.back()) &&
                                  std::ranges::any_of(table.rows, [&](const CsvRow& row) {
                                    return cell_at(row, i).is(Value::Kind::number);
                                  }));
  }
  std::set<std::string> cells;
  for (const Record& record : results.records) cells.insert(Value::map(record.params).canonical());
  const bool pools = cells.size() < results.records.size() && !numbers_repeats &&
                     std::ranges::count(roles, ColumnRole::metric) > 1;
  if (!has_guessed && !pools) return;
  results.notes.push_back(fmt::format("{}: taking {} for parameters{}. --key names others.", file,
                                      params.empty() ? "no columns" : join(params, ", "),
                                      pools ? ", and rows that agree in them for repeats" : ""));
}

// Returns the columns' names without the "params." that Onward's own CSV and nested JSON put before a
// parameter's.
Strings bare_names(const CsvTable& table, const std::vector<ColumnRole>& roles) {
  std::set<std::string> params;
  for (size_t i = 0; i < roles.size(); ++i) {
    if (roles[i] == ColumnRole::param) params.insert(table.columns[i]);
  }
  Strings names = table.columns;
  for (size_t i = 0; i < roles.size(); ++i) {
    if (roles[i] == ColumnRole::param && names[i].starts_with("params.") &&
        !params.contains(names[i].substr(7))) {
      names[i].erase(0, 7);
    }
  }
  return names;
}

}  // namespace

void read_plain_table(CsvTable table, const NamedColumns& named, std::string_view file,
                      ResultsFile& results) {
  const bool has_steps = contains(table.columns, "step") && !contains(named.params, "step");
  if (!is_onward_table(table)) convert_units(table, named, file, results);
  const std::vector<ColumnRole> roles =
      guess_roles(table, {named.params, named.metrics, named.has_all_params || has_steps});
  if (std::ranges::find(roles, ColumnRole::metric) == roles.end()) {
    throw bad_input("{} has no column of numbers, so it is not a results file that Onward knows.", file);
  }
  for (size_t i = 0; i < roles.size() && !is_onward_table(table); ++i) {
    if (roles[i] == ColumnRole::metric) read_text_in_metric(table, i, file, results);
    if (roles[i] == ColumnRole::param) keep_versions_apart(table, i, file, results);
  }

  const size_t steps = step_column(table);
  const Strings names = bare_names(table, roles);
  std::map<std::string, size_t> curves;
  for (const CsvRow& row : table.rows) {
    const size_t next = results.records.size();
    const size_t position =
        has_steps ? curves.emplace(trial_key_of(table, roles, row), next).first->second : next;
    if (position == next) results.records.emplace_back();
    add_row(names, roles, named, row, step_at(row, steps), results.records[position]);
  }
  for (Record& record : results.records) {
    if (record.status == Status::ok && record.samples.all().empty()) {
      record.fail("its row has no measurements");
    }
  }
  adopt_unit(table, roles, results);
  note_guess(table, roles, named, file, results);
  warn_of_sparse_rows(roles, table, file, results);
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
