#include "core/diagnosis.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <deque>

#include "base/text.h"
#include "base/unicode.h"
#include "core/signatures.h"

namespace onward {
namespace {

// After this many ordinary lines, an error is one that the trial survived.
constexpr size_t kLinesOfMovingOn = 100;

// Buffers and pipes blur the order of two streams, so only what comes this much later is known to be later.
constexpr Duration kClearlyLater = std::chrono::milliseconds(500);

bool reads_like_error(std::string_view line) {
  constexpr std::array kMarks{"error", "exception", "fatal",   "panic",  "assert",
                              "abort", "not found", "no such", "denied", "fail"};
  const std::string lowered = lower(line);
  return std::ranges::any_of(kMarks, [&](std::string_view mark) { return contains(lowered, mark); });
}

// The end of one stream, from where the trial last did a stretch of ordinary work.
class LogEnding {
 public:
  struct Line {
    std::string_view text;
    Signature signature;
    Instant at;
  };

  explicit LogEnding(const Log& log, Instant since = Instant::min()) {
    std::vector<Line> lines;
    for (auto piece = log.rbegin(); piece != log.rend() && piece->at >= since; ++piece) {
      take_from_end(*piece, lines);
    }
    std::for_each(lines.rbegin(), lines.rend(), [this](const Line& line) { read(line); });
    summary_ = summary_of(lines);
  }

  // Whether it shows the trial to be past whatever came before it.
  bool moves_on() const { return ordinary_ > kLinesOfMovingOn || has_recovered_ || root_cause_; }
  const std::optional<Line>& root_cause() const { return root_cause_; }
  const std::optional<Line>& fault() const { return fault_; }
  // With neither: the last line that reads like an error, or else the last of all.
  std::string_view summary() const { return summary_; }

 private:
  void take_from_end(const LogPiece& piece, std::vector<Line>& last_first) {
    if (ordinary_ > kLinesOfMovingOn) return;
    std::string_view rest = texts_.emplace_back(as_plain_lines(piece.text));
    while (!rest.empty() && ordinary_ <= kLinesOfMovingOn) {
      const size_t start = rest.rfind('\n') + 1;
      const std::string_view text = rest.substr(start, rest.find_last_not_of(" \t") + 1 - start);
      const bool is_blank = trim(rest.substr(start)).empty();
      rest = rest.substr(0, start == 0 ? 0 : start - 1);
      if (is_blank) continue;
      last_first.push_back({text, signature_of(text), piece.at});
      if (last_first.back().signature.meaning == Meaning::ordinary) ++ordinary_;
    }
  }

  static std::string_view summary_of(const std::vector<Line>& last_first) {
    constexpr size_t kLinesConsidered = 8;
    for (size_t i = 0; i < std::min(kLinesConsidered, last_first.size()); ++i) {
      if (last_first[i].signature.meaning == Meaning::recovery) break;
      if (reads_like_error(last_first[i].text)) return last_first[i].text;
    }
    return last_first.empty() ? "" : last_first.front().text;
  }

  void read(const Line& line) {
    switch (line.signature.meaning) {
      case Meaning::recovery:
        root_cause_ = fault_ = std::nullopt;
        has_recovered_ = true;
        is_chained_ = false;
        break;
      case Meaning::chain:
        is_chained_ = true;
        break;
      case Meaning::fault:
        if (!fault_) fault_ = line;
        [[fallthrough]];
      case Meaning::follow_on:
        is_chained_ = false;
        break;
      case Meaning::root_cause:
      case Meaning::weak_root_cause:
      case Meaning::device_assertion:
        if (!follows_from_root_cause(line)) root_cause_ = line;
        is_chained_ = false;
        break;
      case Meaning::ordinary:
      case Meaning::detail:
        break;
    }
  }

  bool follows_from_root_cause(const Line& line) const {
    if (!root_cause_) return false;
    const Signature& root = root_cause_->signature;
    if (root.from_outside) return !line.signature.from_outside;
    if (root.meaning == Meaning::device_assertion) {
      return line.signature.meaning == Meaning::weak_root_cause || line.signature.cause == Cause::none;
    }
    return is_chained_ && root.cause != Cause::none && line.signature.cause == Cause::none;
  }

  std::deque<std::string> texts_;
  size_t ordinary_ = 0;
  bool has_recovered_ = false;
  std::optional<Line> root_cause_;
  std::optional<Line> fault_;
  bool is_chained_ = false;
  std::string_view summary_;
};

}  // namespace

std::string as_plain_lines(std::string_view log) {
  std::string text = without_escape_sequences(log);
  std::ranges::replace(text, '\r', '\n');
  return text;
}

std::string tidy_line(std::string_view line) {
  constexpr size_t kWidest = 400;
  line = trim(line);
  if (line.size() <= kWidest) return valid_utf8(line);
  // A long line is a message with much detail, or a message after a progress bar that never ended its line.
  constexpr size_t kHead = 260;
  return valid_utf8(
      fmt::format("{} … {}", line.substr(0, kHead), line.substr(line.size() - (kWidest - kHead))));
}

Diagnosis diagnose(const Log& stderr_tail, const Log& stdout_tail, bool crashed) {
  const LogEnding err(stderr_tail);
  const LogEnding out(stdout_tail);
  bool has_moved_on = false;
  for (const auto& [found, other] : {std::pair(err.root_cause(), &stdout_tail),
                                     {out.root_cause(), &stderr_tail},
                                     {err.fault(), &stdout_tail},
                                     {out.fault(), &stderr_tail}}) {
    if (!found) continue;
    const Signature& signature = found->signature;
    if (!signature.from_outside && LogEnding(*other, found->at + kClearlyLater).moves_on()) {
      has_moved_on = has_moved_on || other == &stdout_tail;
      continue;
    }
    const bool explains = !crashed || signature.from_outside || signature.cause == Cause::shared_memory;
    return {explains ? signature.cause : Cause::none, tidy_line(found->text),
            signature.meaning != Meaning::fault};
  }
  return {Cause::none, tidy_line(has_moved_on || err.summary().empty() ? out.summary() : err.summary())};
}

std::optional<std::string> mention_of_oom(std::string_view log) {
  if (!may_mention_oom(log)) return std::nullopt;
  const std::string text = as_plain_lines(log);
  for (const std::string_view line : split(text, '\n')) {
    if (!may_mention_oom(line)) continue;
    const Signature signature = signature_of(line.substr(0, line.find_last_not_of(" \t") + 1));
    if (is_out_of_memory(signature.cause) || signature.meaning == Meaning::recovery) return tidy_line(line);
  }
  return std::nullopt;
}

}  // namespace onward
