#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "base/text.h"
#include "base/units.h"

// Finds out why a trial failed from the end of its logs. Any thread may call these functions.
namespace onward {

// What the logs say about a failure.
struct Diagnosis {
  Cause cause = Cause::none;
  std::string line;            // the best evidence; empty if the logs are empty
  bool is_root_cause = false;  // `line` is the error that began the failure, and not just the best guess
};

// Some whole lines of one stream, and the time at which the last of them arrived.
struct LogPiece {
  std::string text;
  Instant at{};
};
// The end of one stream, oldest piece first.
using Log = std::vector<LogPiece>;

// Returns the last error that began a failure, and not the errors that followed from it. It ignores an error
// that the trial survived. Pass `crashed` if the trial died of a signal such as SIGSEGV: an error in its log
// then gives no cause, unless the kernel or the scheduler reported it, /dev/shm was full, or a parent says
// that it killed itself.
Diagnosis diagnose(const Log& stderr_tail, const Log& stdout_tail, bool crashed);

// Returns the first line that reports an out-of-memory or a recovery from one, whether or not the trial
// survived it.
std::optional<std::string> mention_of_oom(std::string_view log);

// Returns the line trimmed, as valid UTF-8, and cut in the middle if it is over 400 bytes.
std::string tidy_line(std::string_view line);

}  // namespace onward
