#include "base/csv.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "base/csv_layout.h"
#include "base/error.h"
#include "base/number.h"
#include "base/pattern.h"
#include "base/unicode.h"

namespace onward {
namespace {

constexpr size_t kNoColumn = SIZE_MAX;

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

bool is_written_number(std::string_view cell) { return spells_number(cell) || has_decimal_comma(cell); }

// Among results, these words stand where a number is missing.
bool stands_for_number(std::string_view cell) {
  return is_one_of(lower(cell), "nan inf -inf n/a na none - oom error failed timeout");
}

// Returns whether a cell with one comma could list two ids in ascending order, as "0,1" does.
bool may_be_pair_of_ids(std::string_view cell) {
  constexpr int64_t kMaxId = 255;
  const auto parts = split(cell, ',');
  const auto first = parse_integer(parts.front());
  const auto second = parse_integer(parts.back());
  return first >= 0 && first < second && second <= kMaxId && !parts.back().starts_with('0');
}

// Turns the records of a CsvLayout into a table of values.
class TableBuilder {
 public:
  TableBuilder(CsvLayout layout, std::string_view file, TableKind kind)
      : file_(file), kind_(kind), separator_(layout.separator), layout_(std::move(layout)) {}

  CsvTable build() {
    if (layout_.has_title) {
      note(layout_.header.line, "this line names the columns; what is above it is taken for a title.");
    }
    read_index_column();
    read_header(layout_.header);
    for (CsvRecord& record : layout_.records) take_record(record);
    if (table_.bad_rows.size() > records_.size()) throw bad_input("{}", table_.bad_rows.front());
    for (CsvRecord& record : records_) record.cells.resize(table_.columns.size());
    table_.separator = separator_;
    scan_cell_styles();
    for (size_t column = 0; column < table_.columns.size(); ++column) normalize_numbers(column);
    if (!records_.empty() && is_one_of(lower(records_.back().cells.front()), "total totals sum average")) {
      note(records_.back().line, "this looks like a row of totals, but is read like any other.");
    }
    for (const CsvRecord& record : records_) {
      CsvRow& row = table_.rows.emplace_back(CsvRow{record.line, {}});
      for (const std::string& cell : record.cells) row.cells.push_back(Value::infer(cell));
    }
    for (size_t column = 0; column < table_.columns.size(); ++column) keep_quoted_cells_apart(column);
    return std::move(table_);
  }

 private:
  Error error(size_t line, const std::string& message) const {
    return bad_input("{}:{}: {}", file_, line, message);
  }
  void note(size_t line, const std::string& message) {
    table_.notes.push_back(fmt::format("{}:{}: {}", file_, line, message));
  }

  // pandas and R write a first column with no name. Row numbers are dropped, and labels get a name.
  void read_index_column() {
    CsvRecord& header = layout_.header;
    if (!header.cells.front().empty()) return;
    std::optional<int64_t> previous;
    const CsvRecord* out_of_order = nullptr;
    for (const CsvRecord& record : layout_.records) {
      if (record.cells.front().empty() || is_comment(record)) continue;
      const auto number = parse_integer(record.cells.front());
      if (!number && !contains(header.cells, "index")) {
        header.cells.front() = "index";
        return note(header.line, "the first column has no name, and is called 'index'.");
      }
      if (!number) return;
      if (!out_of_order && *number > previous.value_or(0) + 1) out_of_order = &record;
      previous = number;
    }
    has_row_numbers_ = true;
    if (!out_of_order) return;
    note(out_of_order->line, fmt::format("{} is taken for a row's number, and is left out, because the first "
                                         "column has no name. To keep that column, name it.",
                                         out_of_order->cells.front()));
  }

  void read_header(const CsvRecord& header) {
    header_ = header.cells;
    is_header_quoted_ = !header.quoted.empty();
    targets_.assign(header_.size(), kNoColumn);
    std::unordered_set<std::string_view> seen;
    for (size_t i = 0; i < header_.size(); ++i) {
      const std::string_view name = trim(header_[i]);
      if (name.empty()) continue;
      if (spells_number(name)) {
        throw error(header.line,
                    fmt::format("the first line should name the columns, but it holds {}.", name));
      }
      if (!seen.insert(name).second) {
        throw error(header.line, fmt::format("two columns are named '{}'.", name));
      }
      const auto [position, is_new] = positions_.emplace(name, table_.columns.size());
      if (is_new) table_.columns.emplace_back(name);
      targets_[i] = position->second;
    }
    if (seen.empty()) throw error(header.line, "the first line should name the columns, but it is blank.");
    while (targets_.back() == kNoColumn) targets_.pop_back();
  }

  // A logger that is resumed writes its header again, perhaps with other columns or in another order, and so
  // do files that were joined. Such a line has no number, and uses the known names in a way that data does
  // not.
  bool is_new_header(const CsvRecord& record) const {
    if (std::ranges::any_of(record.cells, is_written_number)) return false;
    std::unordered_set<size_t> named;  // the known columns that the line names
    bool has_name_in_place = false;
    bool has_word_for_number = false;
    for (size_t i = 0; i < record.cells.size(); ++i) {
      const std::string& cell = record.cells[i];
      const size_t above = i < targets_.size() ? targets_[i] : kNoColumn;
      const auto known = positions_.find(cell);
      if (known == positions_.end()) {
        has_word_for_number |=
            numeric_.contains(above) && !cell.empty() && !is_digit(cell.front()) && !stands_for_number(cell);
        continue;
      }
      if (numeric_.contains(known->second) || numeric_.contains(above)) return true;
      named.insert(known->second);
      has_name_in_place |= known->second == above;
    }
    if (has_name_in_place && has_word_for_number) return true;
    // In a table of text, only a line with every name counts. Quotes that the header lacks mark it as data.
    const auto is_named = [&](size_t column) { return column == kNoColumn || named.contains(column); };
    return named.size() > 1 && std::ranges::all_of(targets_, is_named) &&
           (record.quoted.empty() || is_header_quoted_);
  }

  void take_record(CsvRecord& record) {
    if (is_comment(record) && (table_.columns.size() > 1 || !record.is_quoted(0))) {
      if (!layout_.has_commented_header) return;
      const CsvRecord header{record.line, names_in_comment(record)};
      if (header.cells.size() > 1 && is_new_header(header)) read_header(header);
    } else if (record.cells == header_) {
      note(record.line, "this line repeats the column names, and is left out.");
    } else if (is_new_header(record)) {
      note(record.line, "this line names the columns anew, for the rows below it.");
      read_header(record);
    } else if (const auto problem = shape_error(record)) {
      if (kind_ == TableKind::parameters) throw Error(*problem);
      table_.bad_rows.emplace_back(problem->what());
    } else {
      add_in_column_order(record);
    }
  }

  std::optional<Error> shape_error(const CsvRecord& record) const {
    if (record.cells.size() < targets_.size()) {
      Strings names = header_;
      std::erase(names, "");
      return error(
          record.line,
          fmt::format("this row has {}, but there are {}: {}.", count_of(record.cells.size(), "cell"),
                      count_of(targets_.size(), "column"), shortened(join(names, ", "), 200)));
    }
    for (size_t i = has_row_numbers_ ? 1 : 0; i < record.cells.size(); ++i) {
      if (record.cells[i].empty() || (i < targets_.size() && targets_[i] != kNoColumn)) continue;
      return error(record.line, fmt::format("'{}' is in column {}, which has no name. Name or delete that "
                                            "column, or quote a cell that holds a '{}'.",
                                            record.cells[i], i + 1, separator_));
    }
    return std::nullopt;
  }

  void add_in_column_order(CsvRecord& given) {
    CsvRecord& record = records_.emplace_back(CsvRecord{given.line, Strings(table_.columns.size())});
    if (!given.quoted.empty()) record.quoted.resize(record.cells.size());
    for (size_t i = 0; i < targets_.size(); ++i) {
      const size_t column = targets_[i];
      if (column == kNoColumn) continue;
      if (given.is_quoted(i)) record.quoted[column] = true;
      record.cells[column] = std::move(given.cells[i]);
      if (!numeric_.contains(column) && is_written_number(record.cells[column])) numeric_.insert(column);
    }
    given = {};
  }

  // Many programs quote every cell, so quotes alone do not make a number text. They do in a column where
  // "3.10" and "3.1" would otherwise be one value.
  void keep_quoted_cells_apart(size_t column) {
    const auto is_quoted = [&](const CsvRecord& record) {
      return record.is_quoted(column) && !record.cells[column].empty();
    };
    if (std::ranges::none_of(records_, is_quoted)) return;
    std::unordered_map<std::string, const CsvRecord*> first_with_value;
    bool has_clash = false;
    for (size_t i = 0; i < records_.size() && !has_clash; ++i) {
      const CsvRecord& record = records_[i];
      const CsvRecord& first =
          *first_with_value.emplace(table_.rows[i].cells[column].canonical(), &record).first->second;
      has_clash = first.cells[column] != record.cells[column] && (is_quoted(first) || is_quoted(record));
    }
    for (size_t i = 0; i < records_.size() && has_clash; ++i) {
      if (is_quoted(records_[i])) table_.rows[i].cells[column] = Value::text(records_[i].cells[column]);
    }
  }

  template <class Test>
  const CsvRecord* first_where(size_t column, Test test) const {
    const auto found =
        std::ranges::find_if(records_, [&](const CsvRecord& r) { return test(r.cells[column]); });
    return found == records_.end() ? nullptr : &*found;
  }

  // A row of units, "n/a" or "#DIV/0!" among numbers would otherwise pass for a value.
  void note_text_among_numbers(const CsvRecord& text, size_t column) {
    const size_t numbers = std::ranges::count_if(
        records_, [&](const CsvRecord& record) { return is_written_number(record.cells[column]); });
    if (2 * numbers < records_.size() || (2 * numbers == records_.size() && &text != &records_.front())) {
      return;
    }
    note(text.line, fmt::format("'{}' is text, though most of the column '{}' is numbers.",
                                text.cells[column], table_.columns[column]));
  }

  void scan_cell_styles() {
    for (const CsvRecord& record : records_) {
      for (size_t i = 0; i < record.cells.size() && separator_ != ','; ++i) {
        const std::string& cell = record.cells[i];
        has_unquoted_cell_ = has_unquoted_cell_ || (!cell.empty() && !record.is_quoted(i));
        has_decimal_point_ = has_decimal_point_ || (contains(cell, ".") && spells_number(cell));
      }
    }
  }

  // Returns whether the commas in a column of numbers separate the items of lists, such as the GPUs "0,1",
  // and are no decimal marks. Quotes show that, unless every cell of the table has them. So do pairs of ids,
  // if the column is named for a list, or if the table has tabs and writes other numbers with a point.
  bool holds_lists(size_t column) const {
    static const Pattern list_name(
        R"((?i)(^|[_ .-])(gpus|cpus|cores|devices?|ids?|ranks|nodes|list)$|^gpu$)");
    bool are_quoted = has_unquoted_cell_ || !is_header_quoted_;
    bool are_ids = (separator_ == '\t' && has_decimal_point_) || list_name.is_in(table_.columns[column]);
    for (const CsvRecord& record : records_) {
      if (!has_decimal_comma(record.cells[column])) continue;
      are_quoted = are_quoted && record.is_quoted(column);
      are_ids = are_ids && may_be_pair_of_ids(record.cells[column]);
    }
    return are_quoted || are_ids;
  }

  // Converts a column's decimal commas, and adds a note wherever a number could be read in two ways.
  void normalize_numbers(size_t column) {
    const auto grouped = [&](std::string_view cell) {
      return is_grouped_by(cell, " ") || is_grouped_by(cell, kNoBreakSpace) ||
             is_grouped_by(cell, "\xE2\x80\xAF") || is_grouped_by(cell, "'") ||
             is_grouped_by(cell, separator_ == ';' ? "." : ",");
    };
    const auto other_text = [&](std::string_view cell) {
      if (kind_ == TableKind::results && stands_for_number(cell)) return false;
      return !cell.empty() && !spells_number(cell) && !has_decimal_comma(cell) && !grouped(cell);
    };
    if (const CsvRecord* text = first_where(column, other_text)) {
      // Whoever reads results knows which columns are measurements, and warns of text in those.
      if (kind_ == TableKind::parameters) note_text_among_numbers(*text, column);
      return;
    }

    const CsvRecord* thousands = first_where(column, grouped);
    const CsvRecord* comma = first_where(column, has_decimal_comma);
    const CsvRecord* point = first_where(column, [](std::string_view cell) { return contains(cell, "."); });
    if (comma && !thousands && separator_ != ',' && holds_lists(column)) {
      return note(comma->line,
                  fmt::format("'{}' is read as text, since it looks like a list. If it is a number, "
                              "write it with a decimal point.",
                              comma->cells[column]));
    }
    if (comma && separator_ == ';' && point) {
      throw error(point->line, fmt::format("{} is in a column with decimal commas, such as {}. Use one "
                                           "decimal mark, and no thousands separators.",
                                           point->cells[column], comma->cells[column]));
    }
    if (thousands) {
      const std::string& cell = thousands->cells[column];
      if (kind_ == TableKind::results && !spells_number(cell)) return;
      note(thousands->line,
           fmt::format("'{}' is read as {}. If it has thousands separators, save it without them.", cell,
                       spells_number(cell) ? "a decimal fraction" : "text"));
    } else if (comma && separator_ == ',') {
      note(comma->line, fmt::format("'{}' is read as text. If it is a number, write it with a decimal point.",
                                    comma->cells[column]));
    } else if (comma) {
      note(comma->line,
           fmt::format(
               "{} is read as {}, and so are the other decimal commas of '{}'. If they are lists, put "
               "them in quotes.",
               comma->cells[column], replace_all(comma->cells[column], ",", "."), table_.columns[column]));
      for (CsvRecord& record : records_) record.cells[column] = replace_all(record.cells[column], ",", ".");
    }
  }

  std::string_view file_;
  TableKind kind_;
  char separator_;
  CsvLayout layout_;
  bool has_row_numbers_ = false;
  bool is_header_quoted_ = false;
  bool has_unquoted_cell_ = false;
  bool has_decimal_point_ = false;
  Strings header_;                                     // the cells of the latest header line
  std::vector<size_t> targets_;                        // for each cell of the header, its column in the table
  std::unordered_map<std::string, size_t> positions_;  // of the table's columns
  std::unordered_set<size_t> numeric_;                 // the columns that have held a number
  std::vector<CsvRecord> records_;  // the rows, with a cell for each of the table's columns
  CsvTable table_;
};

}  // namespace

CsvTable read_csv(std::string_view text, std::string_view file, TableKind kind, const ColumnHint& is_needed) {
  return TableBuilder(find_csv_layout(text, file, is_needed), file, kind).build();
}

}  // namespace onward
