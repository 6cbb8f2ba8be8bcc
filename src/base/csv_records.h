#pragma once

#include <optional>
#include <string_view>

#include "base/text.h"

namespace onward {

// One line of a CSV file, split into cells of text. Line breaks inside quotes do not end it.
struct CsvRecord {
  size_t line = 0;
  Strings cells;
  std::vector<bool> quoted;  // whether each cell was in quotes; the cells after its end were not

  // Returns the number of cells that are not empty.
  size_t filled() const;
  bool is_quoted(size_t cell) const { return cell < quoted.size() && quoted[cell]; }
};

// Splits text into records by RFC 4180's quoting, and skips empty records and the spaces around cells. `text`
// and `file` must outlive it. One thread may use it at a time.
class CsvRecords {
 public:
  CsvRecords(std::string_view text, char separator, std::string_view file)
      : rest_(text), separator_(separator), file_(file) {}

  // Returns the next record, or nothing at the end. Throws, naming the file and the line, for a misplaced
  // quote.
  std::optional<CsvRecord> next();

 private:
  void take_cell(CsvRecord& record);
  std::string take_quoted_cell();
  void skip_padding();

  std::string_view rest_;
  char separator_;
  std::string_view file_;
  size_t line_ = 1;
};

}  // namespace onward
