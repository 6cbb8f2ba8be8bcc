#include "base/csv_records.h"

#include <algorithm>

#include "base/error.h"
#include "base/unicode.h"

namespace onward {

size_t CsvRecord::filled() const {
  return std::ranges::count_if(cells, [](const std::string& cell) { return !cell.empty(); });
}

std::optional<CsvRecord> CsvRecords::next() {
  while (!rest_.empty()) {
    CsvRecord record{line_, {}};
    for (bool more = true; more;) {
      take_cell(record);
      more = rest_.starts_with(separator_);
      if (!rest_.empty()) rest_.remove_prefix(1);
    }
    ++line_;
    if (record.filled() > 0) return record;
  }
  return std::nullopt;
}

void CsvRecords::skip_padding() {
  while (rest_.starts_with(' ') || rest_.starts_with(kNoBreakSpace) ||
         (rest_.starts_with('\t') && separator_ != '\t')) {
    rest_.remove_prefix(rest_.starts_with(kNoBreakSpace) ? kNoBreakSpace.size() : 1);
  }
}

void CsvRecords::take_cell(CsvRecord& record) {
  skip_padding();
  if (rest_.starts_with('"')) {
    record.quoted.resize(record.cells.size());
    record.quoted.push_back(true);
    return record.cells.push_back(take_quoted_cell());
  }
  const size_t end = std::min(rest_.find_first_of(std::string{separator_, '\n'}), rest_.size());
  std::string_view cell = trim(rest_.substr(0, end));
  while (cell.ends_with(kNoBreakSpace)) cell = trim(cell.substr(0, cell.size() - kNoBreakSpace.size()));
  rest_.remove_prefix(end);
  record.cells.emplace_back(cell);
}

std::string CsvRecords::take_quoted_cell() {
  std::string cell;
  do {
    const size_t end = rest_.find('"', 1);
    if (end == std::string_view::npos) throw bad_input("{}:{}: a quote is never closed.", file_, line_);
    cell += rest_.substr(1, end);
    rest_.remove_prefix(end + 1);
  } while (rest_.starts_with('"'));
  cell.pop_back();
  skip_padding();
  if (!rest_.empty() && rest_.front() != separator_ && rest_.front() != '\n') {
    throw bad_input(
        "{}:{}: text follows a closing quote. Quote the whole cell, and double the quotes inside it.", file_,
        line_);
  }
  line_ += std::ranges::count(cell, '\n');
  return cell;
}

}  // namespace onward
