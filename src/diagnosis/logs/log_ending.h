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

// One line of a log, with what it means and when it arrived.
struct LogLine {
  std::string_view text;  // valid as long as the LogEnding that read it
  Signature signature;
  Instant at;
};

// Analyses the end of one output stream of a trial, and separates the error that began a failure (the root
// cause) from the errors that followed from it. It reads back through at most 100 lines of ordinary output,
// since the trial has survived any error before those. The constructor does all the work, in time
// proportional to what it reads. After that, any thread may call it.
class LogEnding {
 public:
  // Reads only the pieces that arrived at or after `since`.
  explicit LogEnding(const Log& log, Instant since = Instant::min());
  LogEnding(const LogEnding&) = delete;

  const std::optional<LogLine>& root_cause() const { return root_cause_; }
  // Returns the first line that blames the network or a peer, unless a launcher's report rules that out.
  const std::optional<LogLine>& fault() const { return fault_; }
  // Returns the best evidence for when there is neither of those: the last complaint, or else a launcher's
  // report, or else the last line.
  std::string_view summary() const;

  // These return later errors that were attributed to the root cause: a vague one from a wrapper, and one
  // that was raised while the root cause was being handled.
  const std::optional<LogLine>& wrapper_error() const { return wrapper_error_; }
  const std::optional<LogLine>& handler_error() const { return handler_error_; }

  // Returns whether these lines show that the trial survived whatever happened before them.
  bool moves_on() const;
  // Returns whether there is a root cause that gives a reason, and is not vague or only a warning.
  bool has_specific_error() const;
  // Returns whether the trial has shown no progress, and printed little, since its root cause.
  bool is_error_recent() const;
  // These return whether any line has the Meaning `progress`, `recovery` or `self_kill`.
  bool has_progress() const { return has_progress_; }
  bool has_recovered() const { return has_recovered_; }
  bool has_killed_itself() const { return has_killed_itself_; }

 private:
  bool is_root_cause_a_warning() const;
  void take_from_end(const LogPiece& piece, std::vector<LogLine>& last_first);
  void discount_cited_text(LogLine& line);
  Meaning meaning_in_context(const LogLine& line) const;
  void read(LogLine line);
  void read_error(const LogLine& line);
  bool follows_from_root_cause(const LogLine& line) const;
  void set_root_cause(const std::optional<LogLine>& line);
  void note_for_summary(const LogLine& line);
  void note_ranks(const LogLine& line);

  std::deque<std::string> texts_;  // owns the text that every view below points into
  size_t ordinary_ = 0;            // the number of ordinary lines that were read

  std::optional<LogLine> root_cause_;
  std::optional<LogLine> wrapper_error_;
  std::optional<LogLine> handler_error_;
  std::optional<LogLine> fault_;
  size_t ordinary_since_error_ = 0;
  bool has_progress_since_error_ = false;
  bool has_progress_ = false;
  bool has_recovered_ = false;
  bool has_killed_itself_ = false;

  Meaning introduction_ = Meaning::ordinary;  // of the line that introduces the next error, if there was one
  bool is_in_traceback_ = false;
  std::string_view previous_line_;
  std::string_view last_unindented_line_;

  std::string_view complaint_;
  std::string_view follow_on_;
  std::string_view last_line_;
  size_t ordinary_since_complaint_ = 0;

  std::set<std::string_view> ranks_that_lost_a_peer_;
  std::string_view first_failed_rank_;  // as the launcher names it
};

}  // namespace onward
