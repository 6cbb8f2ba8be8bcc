#include "spec/first_table_reader.h"

#include <algorithm>
#include <map>

#include "base/csv_records.h"
#include "base/error.h"
#include "base/number.h"
#include "base/pattern.h"

// The text was accepted when the run started, so this file only decides the values, and checks nothing.
namespace onward {
namespace {

bool was_comment(const CsvRecord& record) {
  return record.cells.front().starts_with("# ") || record.cells.front().starts_with("sep=");
}

char first_release_separator(std::string_view text) {
  if (text.starts_with("sep=") && text.size() > 5 && text[5] == '\n') return text[4];
  std::pair<size_t, char> best{0, ','};
  for (const char separator : {'\t', ';', ','}) {
    std::map<size_t, size_t> records_by_width;
    CsvRecords records(text, separator, "");
    try {
      for (int sampled = 0; sampled < 50; ++sampled) {
        const auto record = records.next();
        if (!record) break;
        if (record->cells.size() == 1 || was_comment(*record)) continue;
        if (const size_t count = ++records_by_width[record->cells.size()]; count > best.first) {
          best = {count, separator};
        }
      }
    } catch (const Error&) {
      continue;  // the records before a misplaced quote have been counted
    }
  }
  return best.second;
}

size_t first_release_header(const std::vector<CsvRecord>& records) {
  const auto has_names = [&](size_t i) {
    return i < records.size() && records[i].filled() > 1 &&
           std::ranges::none_of(records[i].cells, spells_number);
  };
  size_t top = 0;
  while (top + 1 < records.size() && was_comment(records[top])) ++top;
  for (size_t i = top; i < std::min(records.size(), top + 6); ++i) {
    if (records[i].filled() < 2 || (has_names(i + 1) && records[i].cells.size() < records[i + 1].filled())) {
      continue;
    }
    return has_names(i) ? i : top;
  }
  return top;
}

// Returns whether the column's commas became points: it had only numbers, and none with thousands separators.
bool had_decimal_commas(const std::vector<CsvRecord>& rows, size_t column, char separator) {
  static const Pattern grouped_by_commas(R"(^([1-9]|-\d)\d{0,2}(,\d{3})+$)");
  return separator != ',' && std::ranges::all_of(rows, [&](const CsvRecord& row) {
           const std::string& cell = row.cells[column];
           if (separator != ';' && grouped_by_commas.is_in(cell) &&
               spells_number(replace_all(cell, ",", ""))) {
             return false;
           }
           return cell.empty() || spells_number(cell) ||
                  (!contains(cell, ".") && is_digit(cell.back()) &&
                   spells_number(replace_all(cell, ",", ".")));
         });
}

}  // namespace

CsvTable read_table_as_in_first_release(std::string_view text, std::string_view file) {
  const char separator = first_release_separator(text);
  std::vector<CsvRecord> rows;
  for (CsvRecords records(text, separator, file); auto record = records.next();) {
    rows.push_back(std::move(*record));
  }
  if (rows.empty()) return {};
  const CsvRecord header = rows[first_release_header(rows)];
  const auto is_named = [](const std::string& cell) { return !trim(cell).empty(); };
  const bool has_comments = std::ranges::count_if(header.cells, is_named) > 1;
  std::erase_if(rows, [&](const CsvRecord& row) {
    return row.line <= header.line || row.cells == header.cells ||
           (has_comments && row.filled() == 1 && was_comment(row));
  });

  CsvTable table;
  for (CsvRecord& row : rows) {
    row.cells.resize(header.cells.size());
    table.rows.push_back({row.line});
  }
  for (size_t column = 0; column < header.cells.size(); ++column) {
    if (!is_named(header.cells[column])) continue;
    table.columns.emplace_back(trim(header.cells[column]));
    const bool converts = had_decimal_commas(rows, column, separator);
    for (size_t i = 0; i < rows.size(); ++i) {
      const std::string& cell = rows[i].cells[column];
      table.rows[i].cells.push_back(Value::infer(converts ? replace_all(cell, ",", ".") : cell));
    }
  }
  return table;
}

}  // namespace onward
