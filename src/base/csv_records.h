#pragma once

#include <optional>
#include <string_view>

#include "base/text.h"

namespace onward {

struct CsvRecord {
  size_t line = 0;
  Strings cells;
  std::vector<bool> quoted;  // ends at the last cell that was in quotes

  size_t filled() const;
  bool is_quoted(size_t cell) const { return cell < quoted.size() && quoted[cell]; }
};

// Splits text into records by RFC 4180's quoting, passing over empty ones and spaces around cells.
class CsvRecords {
 public:
  CsvRecords(std::string_view text, char separator, std::string_view file)
      : rest_(text), separator_(separator), file_(file) {}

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
