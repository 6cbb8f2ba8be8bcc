#pragma once

#include <unordered_map>

#include "base/csv.h"

namespace onward {

// Builds a table from JSON objects of no known format: each object is a row, and each key is a column. Nested
// keys are joined with dots. One thread may use it at a time.
class JsonRows {
 public:
  void add(const json::Node& object);
  // Returns the table, and may be called once. Throws if the objects seem not to be rows, but to hold their
  // rows in a way that Onward does not know. It does not throw if the table has one of `named_metrics`, since
  // the user has then shown that they are rows.
  CsvTable take(std::string_view file, const Strings& named_metrics);
  size_t size() const { return table_.rows.size(); }

 private:
  void add_cells(const std::string& prefix, const json::Node& object);

  CsvTable table_;
  std::unordered_map<std::string, size_t> positions_;  // of the columns
  std::string shape_problem_;                          // why the first object may not be a row
  bool is_problem_certain_ = false;                    // it is no row even if more objects follow
};

// Returns the name of a list in `object` whose items look like benchmarks: objects with numbers, and with
// text that tells them apart. Returns an empty string if there is none.
std::string list_of_benchmarks_in(const json::Node& object);

}  // namespace onward
