#include "base/csv.h"

#include <algorithm>
#include <map>

#include "base/csv_records.h"
#include "base/error.h"
#include "base/number.h"
#include "base/unicode.h"

namespace onward {
namespace {

constexpr size_t kSampledRecords = 50;

bool is_comment(const CsvRecord& record) {
  return record.cells.front().starts_with("# ") || record.cells.front().starts_with("sep=");
}

// How many of the first records `separator` splits into the same number of cells.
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

bool names_columns(const CsvRecord& record) {
  return record.filled() > 1 &&
         std::ranges::none_of(record.cells, [](const std::string& cell) { return spells_number(cell); });
}

// Lines of a single cell, or of fewer cells, above a line of names are a title.
size_t header_index(const std::vector<CsvRecord>& records) {
  size_t first = 0;
  while (first + 1 < records.size() && is_comment(records[first])) ++first;
  constexpr size_t kLongestTitle = 5;
  for (size_t i = first; i < std::min(records.size(), first + kLongestTitle + 1); ++i) {
    const bool is_narrower_than_names = i + 1 < records.size() &&
                                        records[i].cells.size() < records[i + 1].filled() &&
                                        names_columns(records[i + 1]);
    if (records[i].filled() > 1 && !is_narrower_than_names) {
      return i == first || names_columns(records[i]) ? i : first;
    }
  }
  return first;
}

bool is_grouped_by(std::string_view cell, std::string_view mark) {
  if (!contains(cell, mark) || cell.starts_with('0')) return false;
  const std::string marked = replace_all(cell.substr(cell.starts_with('-') ? 1 : 0), mark, "_");
  const auto groups = split(std::string_view(marked).substr(0, marked.find_first_of(".,")), '_');
  for (size_t i = 0; i < groups.size(); ++i) {
    const bool right_size = i == 0 ? !groups[i].empty() && groups[i].size() <= 3 : groups[i].size() == 3;
    if (!right_size || !std::ranges::all_of(groups[i], is_digit)) return false;
  }
  return groups.size() > 1 && spells_number(replace_all(replace_all(cell, mark, ""), ",", "."));
}

bool has_decimal_comma(std::string_view cell) {
  return contains(cell, ",") && !contains(cell, ".") && is_digit(cell.back()) &&
         spells_number(replace_all(cell, ",", "."));
}

class Reader {
 public:
  Reader(std::string_view text, std::string_view file) : file_(file), separator_(guess_separator(text)) {
    CsvRecords records(text, separator_, file);
    while (auto record = records.next()) records_.push_back(std::move(*record));
    if (records_.empty()) throw bad_input("{} is empty. Its first line should name the columns.", file);
  }

  CsvTable read(BadRows bad_rows) {
    const size_t header = header_index(records_);
    if (header > 0 && !is_comment(records_[header - 1])) {
      note(records_[header].line, "this line names the columns; what is above it is taken for a title.");
    }
    read_header(records_[header]);
    records_.erase(records_.begin(), records_.begin() + static_cast<ptrdiff_t>(header) + 1);
    std::erase_if(records_, [&](const CsvRecord& record) { return is_not_data(record); });
    std::erase_if(records_, [&](const CsvRecord& record) {
      const auto flaw = flaw_in_shape(record);
      if (flaw && bad_rows == BadRows::refused) throw Error(*flaw);
      if (flaw) table_.bad_rows.emplace_back(flaw->what());
      return flaw.has_value();
    });
    for (const size_t column : kept_) settle_numbers(column);
    if (!records_.empty() &&
        is_one_of(lower(records_.back().cells[kept_.front()]), "total totals sum average")) {
      note(records_.back().line, "this looks like a row of totals, but is read like any other.");
    }
    for (const CsvRecord& record : records_) {
      CsvRow& row = table_.rows.emplace_back(CsvRow{record.line, {}});
      for (const size_t column : kept_) row.cells.push_back(Value::infer(record.cells[column]));
    }
    return std::move(table_);
  }

 private:
  Error error(size_t line, const std::string& message) const {
    return bad_input("{}:{}: {}", file_, line, message);
  }
  void note(size_t line, const std::string& message) {
    table_.notes.push_back(fmt::format("{}:{}: {}", file_, line, message));
  }

  void read_header(const CsvRecord& header) {
    header_ = header.cells;
    for (size_t i = 0; i < header_.size(); ++i) {
      const std::string_view name = trim(header_[i]);
      if (name.empty()) continue;
      if (spells_number(name)) {
        throw error(header.line,
                    fmt::format("the first line should name the columns, but it holds {}.", name));
      }
      if (contains(table_.columns, name)) {
        throw error(header.line, fmt::format("two columns are named '{}'.", name));
      }
      table_.columns.emplace_back(name);
      kept_.push_back(i);
    }
    if (kept_.empty()) throw error(header.line, "the first line should name the columns, but it is blank.");
  }

  bool is_not_data(const CsvRecord& record) {
    if (record.cells != header_) return kept_.size() > 1 && record.filled() == 1 && is_comment(record);
    note(record.line, "the column names again; passed over.");
    return true;
  }

  std::optional<Error> flaw_in_shape(const CsvRecord& record) const {
    if (record.cells.size() <= kept_.back()) {
      return error(
          record.line,
          fmt::format("this row has {}, but there are {}: {}.", count_of(record.cells.size(), "cell"),
                      count_of(kept_.size(), "column"), shortened(join(table_.columns, ", "), 200)));
    }
    for (size_t i = 0; i < record.cells.size(); ++i) {
      if (record.cells[i].empty() || std::ranges::binary_search(kept_, i)) continue;
      return error(record.line, fmt::format("'{}' is in column {}, which has no name. Name or delete that "
                                            "column, or quote a cell that holds a '{}'.",
                                            record.cells[i], i + 1, separator_));
    }
    return std::nullopt;
  }

  template <class Test>
  const CsvRecord* first_where(size_t column, Test test) const {
    const auto found =
        std::ranges::find_if(records_, [&](const CsvRecord& r) { return test(r.cells[column]); });
    return found == records_.end() ? nullptr : &*found;
  }

  // A row of units, "n/a" or "#DIV/0!" among numbers would otherwise pass for a value.
  void note_stray_text(const CsvRecord& stray, size_t column) {
    const size_t numbers = std::ranges::count_if(records_, [&](const CsvRecord& record) {
      return spells_number(record.cells[column]) || has_decimal_comma(record.cells[column]);
    });
    if (2 * numbers < records_.size() || (2 * numbers == records_.size() && &stray != &records_.front())) {
      return;
    }
    note(stray.line, fmt::format("'{}' is text, though most of the column '{}' is numbers.",
                                 stray.cells[column], trim(header_[column])));
  }

  // Converts a column's decimal commas, and speaks up wherever a number could be read in two ways.
  void settle_numbers(size_t column) {
    const auto grouped = [&](std::string_view cell) {
      return is_grouped_by(cell, " ") || is_grouped_by(cell, kNoBreakSpace) ||
             is_grouped_by(cell, "\xE2\x80\xAF") || is_grouped_by(cell, "'") ||
             is_grouped_by(cell, separator_ == ';' ? "." : ",");
    };
    const auto other_text = [&](std::string_view cell) {
      return !cell.empty() && !spells_number(cell) && !has_decimal_comma(cell) && !grouped(cell);
    };
    if (const CsvRecord* text = first_where(column, other_text)) return note_stray_text(*text, column);

    const CsvRecord* thousands = first_where(column, grouped);
    const CsvRecord* comma = first_where(column, has_decimal_comma);
    const CsvRecord* point = first_where(column, [](std::string_view cell) { return contains(cell, "."); });
    if (comma && separator_ == ';' && point) {
      throw error(point->line, fmt::format("{} is in a column with decimal commas, such as {}. Use one "
                                           "decimal mark, and no thousands separators.",
                                           point->cells[column], comma->cells[column]));
    }
    if (thousands) {
      const std::string& cell = thousands->cells[column];
      note(thousands->line,
           fmt::format("'{}' is read as {}. If it has thousands separators, save it without them.", cell,
                       spells_number(cell) ? "a decimal fraction" : "text"));
    } else if (comma && separator_ == ',') {
      note(comma->line, fmt::format("'{}' is read as text. If it is a number, write it with a decimal point.",
                                    comma->cells[column]));
    } else if (comma) {
      note(comma->line,
           fmt::format("{} is read as {}, and so are the other decimal commas of '{}'.", comma->cells[column],
                       replace_all(comma->cells[column], ",", "."), trim(header_[column])));
      for (CsvRecord& record : records_) record.cells[column] = replace_all(record.cells[column], ",", ".");
    }
  }

  std::string_view file_;
  char separator_;
  std::vector<CsvRecord> records_;
  Strings header_;
  std::vector<size_t> kept_;  // the columns that have a name
  CsvTable table_;
};

}  // namespace

CsvTable read_csv(std::string_view text, std::string_view file, BadRows bad_rows) {
  return Reader(text, file).read(bad_rows);
}

}  // namespace onward
