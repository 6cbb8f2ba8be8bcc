#pragma once

#include <deque>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "diagnosis/logs/log_diagnosis.h"
#include "diagnosis/logs/signatures.h"

namespace onward {

struct LogLine {
  std::string_view text;  // valid as long as the LogEnding that read it
  Signature signature;
  Instant at;
};

// Reads the end of one stream, from where the trial last did a stretch of ordinary work, and tells the error
// that began a failure from those that followed. It takes time in proportion to what it reads.
class LogEnding {
 public:
  // Reads only the pieces that came at or after `since`.
  explicit LogEnding(const Log& log, Instant since = Instant::min());
  LogEnding(const LogEnding&) = delete;

  const std::optional<LogLine>& root_cause() const { return root_cause_; }
  const std::optional<LogLine>& fault() const { return fault_; }
  // The best evidence where there is neither: the last complaint, a launcher's word, or the last line.
  std::string_view summary() const;

  // Later errors that were put down to the root cause: a vague one, and one that its handler raised.
  const std::optional<LogLine>& wrapper_error() const { return wrapper_error_; }
  const std::optional<LogLine>& handler_error() const { return handler_error_; }

  // Whether the stream shows the trial to be past whatever came before it.
  bool moves_on() const;
  // Whether there is a root cause, and it gives a reason.
  bool has_specific_error() const;
  // Whether the trial has shown no progress, and printed little, since its last error.
  bool is_error_recent() const;
  bool has_progress() const { return has_progress_; }
  bool has_recovered() const { return has_recovered_; }
  bool has_killed_itself() const { return has_killed_itself_; }

 private:
  bool is_root_cause_a_warning() const;
  void take_from_end(const LogPiece& piece, std::vector<LogLine>& last_first);
  Meaning meaning_in_context(const LogLine& line) const;
  void read(LogLine line);
  void read_error(const LogLine& line);
  bool follows_from_root_cause(const LogLine& line) const;
  void set_root_cause(const std::optional<LogLine>& line);
  void note_for_summary(const LogLine& line);
  void note_ranks(const LogLine& line);

  std::deque<std::string> texts_;
  size_t ordinary_ = 0;

  std::optional<LogLine> root_cause_;
  std::optional<LogLine> wrapper_error_;
  std::optional<LogLine> handler_error_;
  std::optional<LogLine> fault_;
  size_t ordinary_since_error_ = 0;
  bool has_progress_since_error_ = false;
  bool has_progress_ = false;
  bool has_recovered_ = false;
  bool has_killed_itself_ = false;

  Meaning introduction_ = Meaning::ordinary;  // what has been said of the next error
  bool is_in_traceback_ = false;

  std::string_view complaint_;
  std::string_view follow_on_;
  std::string_view last_line_;
  size_t ordinary_since_complaint_ = 0;

  std::set<std::string_view> ranks_that_lost_a_peer_;
  std::string_view first_failed_rank_;  // as the launcher names it
};

}  // namespace onward
