#pragma once

#include <string>

#include "base/json.h"

namespace onward {

// Finds a JSON object or a printed Python dict in a line of output, after any prefix from a logger or a
// progress bar. One thread may use it at a time.
class DictLineParser {
 public:
  // Returns the object, or null if there is none. It is valid as long as `line` is, and until the next call.
  const json::Node* parse(std::string_view line);

 private:
  json::Document document_;
  std::string translated_;
};

}  // namespace onward
