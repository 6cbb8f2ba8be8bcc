#pragma once

#include <unordered_map>

#include "base/csv.h"

namespace onward {

// Gathers JSON objects of no known format as the rows of a table. Nested names are joined with dots.
class JsonRows {
 public:
  void add(const json::Node& object);
  // Throws if the objects were not rows, but held them in a way that Onward does not know. A metric that the
  // user has named, and that the table has, shows that they were rows after all.
  CsvTable take(std::string_view file, const Strings& named_metrics);
  size_t size() const { return table_.rows.size(); }

 private:
  void add_cells(const std::string& prefix, const json::Node& object);

  CsvTable table_;
  std::unordered_map<std::string, size_t> positions_;
  std::string doubt_;        // why the first object may not be a row
  bool is_certain_ = false;  // that it is none, however many follow
};

// The name of a list in `object` whose items are benchmarks: objects with numbers, and with text that tells
// them apart. Empty if there is none.
std::string list_of_benchmarks_in(const json::Node& object);

}  // namespace onward
