#pragma once

#include <string_view>

#include "base/status.h"
#include "base/text.h"
#include "base/value.h"

// Parses the text that `go test -bench` prints: Go's benchmark format, and the lines about failures that
// `go test` adds to it.
namespace onward {

// One run of a benchmark, or the failure of a whole package, which has no name.
struct GoRun {
  std::string name;            // as printed, which may be with a suffix for GOMAXPROCS
  bool has_full_name = false;  // whether the name is certain to have that suffix if GOMAXPROCS was not 1
  Fields config;               // the text of the `key: value` lines that apply
  Status status = Status::ok;
  std::string message;  // why it is not `ok`
  double iterations = 0;
  std::vector<std::pair<std::string, double>> values;  // each with its unit
};

// Everything that one text says.
struct GoTestLog {
  std::vector<GoRun> runs;
  std::vector<std::pair<std::string, bool>> is_higher_better;  // by unit, from `Unit` lines
  uint64_t cut_line = 0;  // the number of the last line, if its last value may be cut off and was left out
};

// Returns whether the text is of this kind. It takes linear time and builds nothing.
bool is_go_test_log(std::string_view text);
GoTestLog parse_go_test_log(std::string_view text);

}  // namespace onward
