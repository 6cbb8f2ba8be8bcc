#pragma once

#include <string>

#include "base/json.h"

namespace onward {

// Finds a JSON object or a printed Python dict in a line, after any prefix of a logger's or a progress bar's.
class DictLineParser {
 public:
  // Null if there is none. The result lasts as long as `line`, and until the next call.
  const json::Node* parse(std::string_view line);

 private:
  json::Document document_;
  std::string translated_;
};

}  // namespace onward
