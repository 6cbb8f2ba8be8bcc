#include "base/csv_layout.h"

#include <algorithm>
#include <map>
#include <set>
#include <span>

#include "base/error.h"
#include "base/number.h"

namespace onward {
namespace {

constexpr size_t kSampledRecords = 50;
constexpr char kNoSeparator = '\0';

std::vector<CsvRecord> split_records(std::string_view text, char separator, std::string_view file) {
  std::vector<CsvRecord> all;
  CsvRecords records(text, separator, file);
  while (auto record = records.next()) all.push_back(std::move(*record));
  return all;
}

// Returns how many of the first records `separator` splits into the same number of cells.
size_t agreeing_records(std::string_view text, char separator) {
  std::map<size_t, size_t> seen;
  size_t sampled = 0;
  try {
    CsvRecords records(text, separator, "");
    for (std::optional<CsvRecord> record; sampled < kSampledRecords && (record = records.next()); ++sampled) {
      if (record->cells.size() > 1 && !is_comment(*record)) ++seen[record->cells.size()];
    }
  } catch (const Error&) {
    // Quotes make no sense with this separator from here on; what came before still counts.
  }
  size_t most = 0;
  for (const auto& [width, count] : seen) most = std::max(most, count);
  return most;
}

char guess_separator(std::string_view text) {
  if (text.starts_with("sep=") && text.size() > 5 && text[5] == '\n') return text[4];
  char best = ',';
  size_t most = 0;
  // On a tie the comma loses: it is the one that also appears inside numbers.
  for (const char separator : {'\t', ';', ','}) {
    const size_t count = agreeing_records(text, separator);
    if (count > most) {
      most = count;
      best = separator;
    }
  }
  return best;
}

bool has_number(const Strings& cells) { return std::ranges::any_of(cells, spells_number); }

bool names_columns(const CsvRecord& record) { return record.filled() > 1 && !has_number(record.cells); }

size_t first_uncommented(const std::vector<CsvRecord>& records) {
  size_t first = 0;
  while (first + 1 < records.size() && is_comment(records[first])) ++first;
  return first;
}

// Lines of a single cell, or of fewer cells, above a line of names are a title.
size_t header_index(const std::vector<CsvRecord>& records) {
  const size_t first = first_uncommented(records);
  constexpr size_t kMaxTitleLength = 5;
  for (size_t i = first; i < std::min(records.size(), first + kMaxTitleLength + 1); ++i) {
    const bool is_narrower_than_names = i + 1 < records.size() &&
                                        records[i].cells.size() < records[i + 1].filled() &&
                                        names_columns(records[i + 1]);
    if (records[i].filled() > 1 && !is_narrower_than_names) {
      return i == first || names_columns(records[i]) ? i : first;
    }
  }
  return first;
}

// "sm_80" and "sm_100" have the same shape.
std::string shape_of(std::string_view cell) {
  std::string shape;
  for (const char c : cell) {
    if (!is_digit(c) || !shape.ends_with('0')) shape += is_digit(c) ? '0' : c;
  }
  return shape;
}

// One word above lines of several cells is either a title, or the name of the only column, whose values hold
// the separator: "arch", "sm_80;sm_86", "sm_89;sm_90". `header` is the line that would name the columns under
// a title, and `records` start at the word.
bool is_one_column(std::span<const CsvRecord> records, const CsvRecord& header, std::string_view file,
                   const ColumnHint& is_needed) {
  const CsvRecord& top = records.front();
  const std::string& word = top.cells.front();
  if (top.cells.size() > 1 || contains(word, " ") || records[1].line > top.line + 1) return false;
  if (is_needed && std::ranges::any_of(header.cells, is_needed)) return false;
  if (is_needed && is_needed(word)) return true;

  std::set<std::string> shapes;
  for (const CsvRecord& record : records.subspan(1, std::min(kSampledRecords, records.size() - 1))) {
    if (&record == &header || is_comment(record) || record.cells == header.cells) continue;
    if (record.line > header.line && std::ranges::any_of(record.cells, [](const std::string& cell) {
          return spells_number(replace_all(cell, ",", "."));
        })) {
      return false;
    }
    for (const std::string& cell : record.cells) shapes.insert(shape_of(cell));
  }
  const auto looks_like_value = [&](const std::string& cell) {
    return !cell.empty() && (cell.starts_with('-') || shapes.contains(shape_of(cell)));
  };
  if (&header == &records.back() || std::ranges::any_of(header.cells, looks_like_value)) return true;
  throw bad_input(
      "{}:{}: '{}' may be a title, or the name of the only column. If it is a title, put '# ' in front of "
      "it. "
      "If it names the column, put quotes around each value below it.",
      file, top.line, word);
}

// Numbers in the first line that is no comment show that the comment above it names the columns.
std::optional<CsvLayout> with_commented_header(char separator, std::vector<CsvRecord>& records,
                                               size_t first) {
  const Strings names = names_in_comment(records[first - 1]);
  Strings cells = records[first].cells;
  const auto is_number = [](const std::string& cell) { return parse_number(cell).has_value(); };
  if (const Strings words = words_of(cells.front());
      cells.size() == 1 && words.size() > 1 && std::ranges::all_of(words, is_number)) {
    separator = ' ';
    cells = words;
  }
  if (std::ranges::none_of(cells, is_number) || names.size() != cells.size() || has_number(names)) {
    return std::nullopt;
  }
  CsvLayout layout{separator, {records[first - 1].line, names}, {}, false, true};
  for (CsvRecord& record : records) {
    if (separator == ' ' && !is_comment(record) && record.cells.size() == 1) {
      record.cells = words_of(record.cells.front());
    }
  }
  layout.records = std::move(records);
  std::erase_if(layout.records, [&](const CsvRecord& record) { return record.line <= layout.header.line; });
  return layout;
}

}  // namespace

bool is_comment(const CsvRecord& record) {
  const std::string& first = record.cells.front();
  return first.starts_with("# ") ? !record.is_quoted(0) || record.filled() == 1
                                 : first.starts_with("sep=") && record.filled() == 1;
}

Strings names_in_comment(const CsvRecord& comment) {
  Strings names = comment.cells;
  names.front() = trim(std::string_view(names.front()).substr(1));
  return names.size() == 1 ? words_of(names.front()) : names;
}

CsvLayout find_csv_layout(std::string_view text, std::string_view file, const ColumnHint& is_needed) {
  char separator = guess_separator(text);
  std::vector<CsvRecord> records = split_records(text, separator, file);
  if (records.empty()) throw bad_input("{} is empty. Its first line should name the columns.", file);
  const size_t first = first_uncommented(records);
  size_t header = header_index(records);
  if (header > first && is_one_column(std::span(records).subspan(first), records[header], file, is_needed)) {
    separator = kNoSeparator;
    records = split_records(text, separator, file);
    header = first_uncommented(records);
  } else if (header == first && first > 0) {
    if (auto layout = with_commented_header(separator, records, first)) return std::move(*layout);
  }
  CsvLayout layout{separator, std::move(records[header]), {}, header > 0 && !is_comment(records[header - 1])};
  records.erase(records.begin(), records.begin() + static_cast<ptrdiff_t>(header) + 1);
  layout.records = std::move(records);
  return layout;
}

}  // namespace onward
