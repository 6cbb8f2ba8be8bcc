#include "formats/column_values.h"

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "base/error.h"
#include "base/number.h"
#include "base/pattern.h"
#include "base/unicode.h"
#include "formats/cell_values.h"

namespace onward {
namespace {

// A unit can be converted to the others of its family. MB may mean either 10^6 or 2^20 bytes, so each such
// unit is a family of its own.
struct Unit {
  std::string_view name;
  std::string_view spellings;  // in lower case, separated by spaces
  std::string_view family;
  double size;  // in the family's smallest unit
};

constexpr std::array kUnits{Unit{"ns", "ns nsec nanos nanoseconds", "time", 1},
                            Unit{"us", "us µs μs usec micros microseconds", "time", 1e3},
                            Unit{"ms", "ms msec msecs millis milliseconds", "time", 1e6},
                            Unit{"s", "s sec secs second seconds", "time", 1e9},
                            Unit{"min", "min mins minutes", "time", 60e9},
                            Unit{"h", "h hours", "time", 3600e9},
                            Unit{"bytes", "b bytes", "size", 1},
                            Unit{"KiB", "kib", "size", 0x1p10},
                            Unit{"MiB", "mib", "size", 0x1p20},
                            Unit{"GiB", "gib", "size", 0x1p30},
                            Unit{"kB", "kb", "kB", 1},
                            Unit{"MB", "mb", "MB", 1},
                            Unit{"GB", "gb", "GB", 1}};

const Unit* unit_spelled(std::string_view spelling) {
  const std::string lowered = lower(spelling);
  const auto* found =
      std::ranges::find_if(kUnits, [&](const Unit& unit) { return is_one_of(lowered, unit.spellings); });
  return found == kUnits.end() ? nullptr : found;
}

// Returns the unit in a name such as latency_ms, "Time (s)", p99LatencyMs or time_ms_mean, or null.
const Unit* unit_stated_by(const std::string& column) {
  static const Pattern words(R"(/|[A-Z]+[a-zµμ]*|[a-zµμ]+)");
  const Unit* stated = nullptr;
  std::string previous;
  words.for_each_capture(column, [&](std::string_view word) {
    // Outside brackets, these more often mean a minimum, a height, or billions.
    const bool is_ambiguous = is_one_of(lower(word), "min h b") &&
                              !contains(column, fmt::format("({})", word)) &&
                              !contains(column, fmt::format("[{}]", word));
    const Unit* unit = unit_spelled(word);
    if (unit && !is_ambiguous && !is_one_of(previous, "/ per")) stated = unit;
    previous = lower(word);
  });
  return stated;
}

struct Quantity {
  double number;
  const Unit* unit;

  double in(const Unit& target) const { return unit == &target ? number : number * unit->size / target.size; }
};

// Reads a cell such as "12.5 ms", "1,500 MiB", or pandas' "0 days 00:01:30.5".
std::optional<Quantity> quantity_in(const Value& cell) {
  static const Pattern timedelta(R"(^\d+ days? \d\d:\d\d:\d\d(\.\d+)?$)"),
      leading_number(R"(^-?[\d,]*\.?\d+(?:[eE][-+]?\d+)?)");
  if (!cell.is(Value::Kind::text)) return std::nullopt;
  const std::string text = cell.spelling();
  if (timedelta.is_in(text)) {
    const auto words = split_words(text);
    double seconds = 0;
    for (const std::string_view part : split(words.back(), ':')) {
      seconds = 60 * seconds + parse_number(part).value_or(0);
    }
    return Quantity{seconds + 86'400 * parse_number(words.front()).value_or(0), unit_spelled("s")};
  }
  const std::string rest = leading_number.removed_from(text);
  const std::string digits = text.substr(0, text.size() - rest.size());
  const auto number = contains(digits, ",") ? grouped_number_in(digits) : parse_number(digits);
  const Unit* unit = unit_spelled(trim(rest));
  return number && unit ? std::optional(Quantity{*number, unit}) : std::nullopt;
}

// Returns "file:line", or the file alone for a row from JSON, which has no line number.
std::string place_of(std::string_view file, const CsvRow& row) {
  return row.line > 0 ? fmt::format("{}:{}", file, row.line) : std::string(file);
}

void convert_column(CsvTable& table, size_t column, const Unit& target, std::string_view file,
                    ResultsFile& results) {
  const std::string& name = table.columns[column];
  for (CsvRow& row : table.rows) {
    const auto quantity = quantity_in(cell_at(row, column));
    if (!quantity) continue;
    if (quantity->unit->family != target.family) {
      throw bad_input(
          "{}: '{}' cannot be converted to {}, the unit of the column '{}'. Save it in that unit.",
          place_of(file, row), row.cells[column].spelling(), target.name, name);
    }
    row.cells[column] = Value::number(quantity->in(target));
    if (target.family == "time") results.units[name] = target.name;
  }
}

// Returns whether the column holds times with units, and no other text. Throws if some numbers lack the unit.
bool holds_times(const CsvTable& table, size_t column, std::string_view file) {
  const CsvRow* with_unit = nullptr;
  const CsvRow* bare = nullptr;
  for (const CsvRow& row : table.rows) {
    const Value& cell = cell_at(row, column);
    const Value number = as_measurement(cell);
    if (const auto quantity = quantity_in(cell); quantity && quantity->unit->family == "time") {
      with_unit = &row;
    } else if (number.is(Value::Kind::number)) {
      if (number.is_true()) bare = &row;  // 0 and NaN are the same in any unit
    } else if (!is_unknown(cell)) {
      return false;
    }
  }
  if (!with_unit || !bare) return with_unit != nullptr;
  throw bad_input(
      "{0}: {1} has no unit, but '{2}' in the same column has. Give every cell a unit, or put the unit in "
      "the "
      "column's name, as in '{3}_ms'.",
      place_of(file, *bare), bare->cells[column].spelling(), with_unit->cells[column].spelling(),
      table.columns[column]);
}

}  // namespace

void convert_units(CsvTable& table, const NamedColumns& named, std::string_view file, ResultsFile& results) {
  static const Pattern measured(R"((?i)time$|duration|latency|elapsed|^(mean|median|min|max|stddev|error)$)");
  for (size_t i = 0; i < table.columns.size(); ++i) {
    const std::string& name = table.columns[i];
    if (contains(named.params, name) || names_param(name)) continue;
    if (const Unit* stated = unit_stated_by(name)) {
      convert_column(table, i, *stated, file, results);
    } else if ((measured.is_in(name) || contains(named.metrics, name)) && holds_times(table, i, file)) {
      convert_column(table, i, *unit_spelled("s"), file, results);
      results.notes.push_back(fmt::format("{}: the times in '{}' are converted to seconds.", file, name));
    }
  }
}

void read_text_in_metric(CsvTable& table, size_t column, std::string_view file, ResultsFile& results) {
  std::vector<CsvRow*> rows;
  for (CsvRow& row : table.rows) {
    const Value& cell = cell_at(row, column);
    if (!is_unknown(cell) && as_measurement(cell).is(Value::Kind::null)) rows.push_back(&row);
  }
  if (rows.empty()) return;
  const auto text_of = [&](const CsvRow* row) { return row->cells[column].spelling(); };
  // Beside semicolons, or beside a cell such as "0,5", a comma may be a decimal mark.
  const bool are_commas_thousands =
      table.separator != ';' && std::ranges::all_of(rows, [&](const CsvRow* row) {
        return !contains(text_of(row), ",") || grouped_number_in(text_of(row));
      });
  bool has_noted = false;
  bool has_warned = false;
  for (CsvRow* row : rows) {
    const std::string text = text_of(row);
    const auto number = are_commas_thousands ? grouped_number_in(text) : std::nullopt;
    if (number) row->cells[column] = Value::number(*number);
    if (number && !std::exchange(has_noted, true)) {
      results.notes.push_back(
          fmt::format("{}: '{}' is read as {}: commas in '{}' are taken to separate thousands.",
                      place_of(file, *row), text, spell_number(*number), table.columns[column]));
    } else if (!number && !std::exchange(has_warned, true)) {
      results.warnings.push_back(
          fmt::format("{}: '{}' is not a number, so it is left out of '{}', as is any other text there.",
                      place_of(file, *row), shortened(text, 60), table.columns[column]));
    }
  }
}

void keep_versions_apart(CsvTable& table, size_t column, std::string_view file, ResultsFile& results) {
  static const Pattern version(R"(^\d+\.\d*[1-9]0*$)");
  std::map<std::string, std::string> spellings;  // the first of each value
  for (const CsvRow& row : table.rows) {
    const Value& cell = cell_at(row, column);
    if (!cell.is(Value::Kind::number) || !version.is_in(cell.spelling())) continue;
    const std::string& first = spellings.emplace(cell.canonical(), cell.spelling()).first->second;
    if (first == cell.spelling()) continue;
    results.notes.push_back(
        fmt::format("{}: '{}' has both {} and {}, so its values are read as text. If the two are one value, "
                    "spell them alike.",
                    place_of(file, row), table.columns[column], first, cell.spelling()));
    for (CsvRow& each : table.rows) {
      if (cell_at(each, column).is(Value::Kind::number)) {
        each.cells[column] = Value::text(each.cells[column].spelling());
      }
    }
    return;
  }
}

}  // namespace onward
