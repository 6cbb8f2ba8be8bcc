#include "formats/results_table.h"

#include <fmt/core.h>

#include <algorithm>

namespace onward {
namespace {

// Whole files often lack their last line break too, so it takes a number that is much shorter than those
// above it.
bool ends_in_half_a_number(const CsvTable& table) {
  if (table.rows.size() < 2 || !table.rows.back().cells.back().is(Value::Kind::number)) return false;
  const size_t length = table.rows.back().cells.back().spelling().size();
  return std::all_of(table.rows.begin(), table.rows.end() - 1,
                     [&](const CsvRow& row) { return row.cells.back().spelling().size() >= length + 2; });
}

// GNU parallel's --joblog has tabs and no quoting, so its last column, the command, may hold tabs and quotes.
std::string with_quoted_commands(std::string_view joblog) {
  constexpr int kColumnsBeforeCommand = 8;
  std::string text;
  for (std::string_view line : split(joblog, '\n')) {
    int columns = 0;
    for (; columns < kColumnsBeforeCommand && contains(line, "\t"); ++columns) {
      text += take_front(line, line.find('\t') + 1);
    }
    text += columns == kColumnsBeforeCommand ? "\"" + replace_all(line, "\"", "\"\"") + "\"\n"
                                             : std::string(line) + "\n";
  }
  return text;
}

}  // namespace

CsvTable parse_results_table(std::string_view text, std::string_view file, ResultsFile& results) {
  const bool is_joblog =
      text.starts_with("Seq\tHost\tStarttime\tJobRuntime\tSend\tReceive\tExitval\tSignal\tCommand\n");
  CsvTable table = read_csv(is_joblog ? with_quoted_commands(text) : text, file, TableKind::results);
  if (is_joblog) results.units["JobRuntime"] = "s";
  warn_of_bad_rows(table, results);
  if (!text.ends_with('\n') && table.bad_rows.empty() && ends_in_half_a_number(table)) {
    table.rows.back().cells.back() = {};
    results.warnings.push_back(fmt::format("{}:{}: the line looks cut off, so its last value is left out.",
                                           file, table.rows.back().line));
  }
  return table;
}

void warn_of_bad_rows(const CsvTable& table, ResultsFile& results) {
  const size_t count = table.bad_rows.size();
  if (count == 0) return;
  results.warnings.push_back(
      fmt::format("{} It is left out{}.", table.bad_rows.front(),
                  count > 1 ? fmt::format(", with {} more", with_commas(count - 1)) : ""));
}

}  // namespace onward
