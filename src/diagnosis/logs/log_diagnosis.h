#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "base/text.h"
#include "base/units.h"

// Reads the end of a trial's logs for why it ended.
namespace onward {

struct Diagnosis {
  Cause cause = Cause::none;
  std::string line;  // empty if the logs are
  bool is_root_cause = false;
};

// Whole lines of one stream, and when the last of them came.
struct LogPiece {
  std::string text;
  Instant at{};
};
using Log = std::vector<LogPiece>;

// The last root cause, ahead of the errors that follow from it, unless the trial has since moved on.
// With `crashed`, the trial died of a signal that its own handling of an error would not explain.
Diagnosis diagnose(const Log& stderr_tail, const Log& stdout_tail, bool crashed);

// A line that tells of running out of memory, wherever it stands and whatever came of it.
std::optional<std::string> mention_of_oom(std::string_view log);

// Valid UTF-8, and of a length fit to keep.
std::string tidy_line(std::string_view line);

}  // namespace onward
