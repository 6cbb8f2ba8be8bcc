#include "diagnosis/logs/log_ending.h"

#include <algorithm>

#include "base/pattern.h"
#include "base/text.h"
#include "base/unicode.h"
#include "diagnosis/logs/cited_text.h"

namespace onward {
namespace {

// After this many ordinary lines, an error is one that the trial survived.
constexpr size_t kLinesOfMovingOn = 100;
// A vague error is attributed to an error at most this many ordinary lines before it.
constexpr size_t kMaxLinesBeforeWrapper = 20;
// A complaint is no evidence once this many ordinary lines have followed it.
constexpr size_t kMaxLinesAfterComplaint = 8;

bool is_ordinary_output(Meaning meaning) {
  return meaning == Meaning::ordinary || meaning == Meaning::progress;
}

}  // namespace

LogEnding::LogEnding(const Log& log, Instant since) {
  std::vector<LogLine> last_first;
  for (auto piece = log.rbegin(); piece != log.rend() && piece->at >= since; ++piece) {
    take_from_end(*piece, last_first);
  }
  std::for_each(last_first.rbegin(), last_first.rend(), [this](const LogLine& line) { read(line); });
  // If the first rank to fail did not lose a peer, then it is the peer that the others lost.
  if (!first_failed_rank_.empty() && !ranks_that_lost_a_peer_.empty() &&
      !ranks_that_lost_a_peer_.contains(first_failed_rank_)) {
    fault_ = std::nullopt;
  }
}

std::string_view LogEnding::summary() const {
  return !complaint_.empty() ? complaint_ : !follow_on_.empty() ? follow_on_ : last_line_;
}

bool LogEnding::moves_on() const {
  return ordinary_ > kLinesOfMovingOn || has_recovered_ || has_specific_error() ||
         (has_progress_ && root_cause_);
}

bool LogEnding::has_specific_error() const {
  return root_cause_ && root_cause_->signature.meaning != Meaning::vague_error && !is_root_cause_a_warning();
}

// A warning explains a failure only if the trial printed nothing ordinary after it.
bool LogEnding::is_root_cause_a_warning() const {
  return root_cause_ && root_cause_->signature.meaning == Meaning::warning;
}

bool LogEnding::is_error_recent() const {
  return !has_progress_since_error_ && ordinary_since_error_ <= kMaxLinesBeforeWrapper;
}

void LogEnding::take_from_end(const LogPiece& piece, std::vector<LogLine>& last_first) {
  if (ordinary_ > kLinesOfMovingOn) return;
  std::string_view rest = texts_.emplace_back(as_plain_lines(piece.text));
  while (!rest.empty() && ordinary_ <= kLinesOfMovingOn) {
    const size_t start = rest.rfind('\n') + 1;
    const std::string_view line = rest.substr(start);
    rest = rest.substr(0, start == 0 ? 0 : start - 1);
    if (trim(line).empty()) continue;
    const std::string_view text = line.substr(0, line.find_last_not_of(" \t") + 1);
    last_first.push_back({text, signature_of(text), piece.at});
    if (is_ordinary_output(last_first.back().signature.meaning)) ++ordinary_;
  }
}

Meaning LogEnding::meaning_in_context(const LogLine& line) const {
  const Meaning meaning = line.signature.meaning;
  // An error at shutdown says as little as a vague one about why the program ended.
  if (introduction_ == Meaning::cleanup && meaning == Meaning::root_cause &&
      line.signature.cause == Cause::none) {
    return Meaning::vague_error;
  }
  // A line that says nothing by itself is an error where it ends a traceback or follows a heading.
  const bool is_plain =
      is_ordinary_output(meaning) || meaning == Meaning::complaint || meaning == Meaning::detail;
  if (!is_plain) return meaning;
  // NCCL's heading comes after its own error, which may follow from another rank's.
  if (introduction_ == Meaning::heading) return follow_on_.empty() ? Meaning::root_cause : Meaning::complaint;
  return is_in_traceback_ && has_form_of_exception(line.text) ? Meaning::root_cause : meaning;
}

// Removes the cause from a line that only the lines above it show to be cited text.
void LogEnding::discount_cited_text(LogLine& line) {
  const bool is_indented = is_space(line.text.front());
  if (line.signature.cause != Cause::none && !line.signature.from_outside &&
      (is_label_of_cited_text(previous_line_) ||
       (is_indented && is_compiler_message(last_unindented_line_)))) {
    line.signature = {Meaning::detail};
  }
  previous_line_ = line.text;
  if (!is_indented) last_unindented_line_ = line.text;
}

void LogEnding::read(LogLine line) {
  discount_cited_text(line);
  const Meaning meaning = line.signature.meaning = meaning_in_context(line);
  is_in_traceback_ = meaning == Meaning::frame ||
                     (is_in_traceback_ && (meaning == Meaning::detail || meaning == Meaning::hint));
  if (introduction_ == Meaning::heading) introduction_ = Meaning::ordinary;
  note_for_summary(line);
  note_ranks(line);
  const bool is_root_cause_final = root_cause_ && root_cause_->signature.from_outside;
  switch (meaning) {
    case Meaning::progress:
      has_progress_ = has_progress_since_error_ = true;
      [[fallthrough]];
    case Meaning::ordinary:
      ++ordinary_since_error_;
      if (is_root_cause_a_warning()) set_root_cause(std::nullopt);
      break;
    case Meaning::complaint:
      // The trial worked on after its last error, and no peer or launcher has reported it, so this trouble is
      // new.
      if (has_progress_since_error_ && !is_root_cause_final && !fault_ && follow_on_.empty()) {
        set_root_cause(std::nullopt);
      }
      break;
    case Meaning::recovery:
      set_root_cause(std::nullopt);
      fault_ = std::nullopt;
      has_recovered_ = true;
      introduction_ = Meaning::ordinary;
      break;
    case Meaning::heading:
    case Meaning::rethrow:
    case Meaning::handling:
    case Meaning::cleanup:
      if (introduction_ != Meaning::cleanup) introduction_ = meaning;
      break;
    case Meaning::self_kill:
      has_killed_itself_ = true;
      break;
    case Meaning::fault:
      if (!fault_) fault_ = line;
      // With no error before it, the fault is what a vague error may follow from.
      if (!root_cause_ || is_root_cause_a_warning()) set_root_cause(std::nullopt);
      [[fallthrough]];
    case Meaning::follow_on:
      introduction_ = Meaning::ordinary;
      break;
    case Meaning::root_cause:
    case Meaning::vague_error:
    case Meaning::warning:
    case Meaning::weak_root_cause:
    case Meaning::device_error:
      read_error(line);
      introduction_ = Meaning::ordinary;
      break;
    case Meaning::detail:
    case Meaning::frame:
    case Meaning::hint:
      break;
  }
}

void LogEnding::read_error(const LogLine& line) {
  const Signature& signature = line.signature;
  const bool has_error = fault_ || (root_cause_ && !is_root_cause_a_warning());
  if (signature.from_outside) return set_root_cause(line);
  if (root_cause_ && root_cause_->signature.from_outside) return;
  if (has_error && introduction_ == Meaning::cleanup) return;
  if (has_error && is_error_recent() && signature.meaning == Meaning::warning) return;
  if (has_error && is_error_recent() && signature.meaning == Meaning::vague_error) {
    wrapper_error_ = line;
  } else if (!follows_from_root_cause(line)) {
    set_root_cause(line);
  } else if (introduction_ == Meaning::handling && signature.cause == Cause::none) {
    handler_error_ = line;
  }
}

bool LogEnding::follows_from_root_cause(const LogLine& line) const {
  if (!root_cause_) return false;
  const Signature& root = root_cause_->signature;
  const Signature& next = line.signature;
  if (root.meaning == Meaning::device_error || (root.cause == Cause::gpu && is_error_recent())) {
    return next.meaning == Meaning::weak_root_cause || next.cause == Cause::none;
  }
  if (root.meaning == Meaning::warning) return false;
  // Of two reports of one shortage, the one that says which memory it was is kept.
  if (next.is_cause_assumed) {
    return is_out_of_memory(root.cause) && !root.is_cause_assumed && is_error_recent();
  }
  const bool is_chained = introduction_ == Meaning::rethrow || introduction_ == Meaning::handling;
  return is_chained && root.cause != Cause::none && next.cause == Cause::none;
}

void LogEnding::set_root_cause(const std::optional<LogLine>& line) {
  root_cause_ = line;
  wrapper_error_ = handler_error_ = std::nullopt;
  ordinary_since_error_ = 0;
  has_progress_since_error_ = false;
}

void LogEnding::note_for_summary(const LogLine& line) {
  const Meaning meaning = line.signature.meaning;
  if (meaning != Meaning::hint || last_line_.empty()) last_line_ = line.text;
  if (meaning == Meaning::complaint) {
    complaint_ = line.text;
    ordinary_since_complaint_ = 0;
  } else if (meaning == Meaning::follow_on && follow_on_.empty()) {
    follow_on_ = line.text;
    ordinary_since_complaint_ = 0;
  } else if (meaning == Meaning::recovery ||
             (is_ordinary_output(meaning) && ++ordinary_since_complaint_ >= kMaxLinesAfterComplaint)) {
    complaint_ = follow_on_ = "";
  }
}

// PyTorch starts a rank's errors with `[rank3]`, and torchrun's report ends with the first rank that failed.
void LogEnding::note_ranks(const LogLine& line) {
  static const Pattern rank_prefix(R"(\[rank(\d+)\])"), reported(R"(^\s+rank +: (\d+) \(local_rank)");
  const Meaning meaning = line.signature.meaning;
  if (meaning == Meaning::fault || meaning == Meaning::follow_on) {
    rank_prefix.for_each_capture(line.text,
                                 [&](std::string_view rank) { ranks_that_lost_a_peer_.insert(rank); });
  } else if (fault_) {
    reported.for_each_capture(line.text, [&](std::string_view rank) { first_failed_rank_ = rank; });
  }
}

}  // namespace onward
