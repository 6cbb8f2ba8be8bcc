#include "core/diagnosis.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "base/unicode.h"
#include "core/signatures.h"

namespace onward {
namespace {

// After this many ordinary lines, an error is one that the trial survived.
constexpr size_t kLinesOfMovingOn = 100;

bool reads_like_error(std::string_view line) {
  constexpr std::array kMarks{"error", "exception", "fatal",   "panic",  "assert",
                              "abort", "not found", "no such", "denied", "fail"};
  const std::string lowered = lower(line);
  return std::ranges::any_of(kMarks, [&](std::string_view mark) { return contains(lowered, mark); });
}

// The end of one stream, from where the trial last did a stretch of ordinary work.
class Ending {
 public:
  struct Line {
    std::string_view text;
    Signature signature;
  };

  explicit Ending(std::string_view log) : text_(as_plain_lines(log)) {
    std::vector<Line> lines;
    size_t ordinary = 0;
    for (std::string_view rest = text_; !rest.empty() && ordinary <= kLinesOfMovingOn;) {
      const size_t start = rest.rfind('\n') + 1;
      const std::string_view text = rest.substr(start, rest.find_last_not_of(" \t") + 1 - start);
      const bool is_blank = trim(rest.substr(start)).empty();
      rest = rest.substr(0, start == 0 ? 0 : start - 1);
      if (is_blank) continue;
      lines.push_back({text, signature_of(text)});
      if (lines.back().signature.meaning == Meaning::ordinary) ++ordinary;
    }
    std::for_each(lines.rbegin(), lines.rend(), [this](const Line& line) { read(line); });
    summary_ = summary_of(lines);
  }

  const std::optional<Line>& root_cause() const { return root_cause_; }
  const std::optional<Line>& fault() const { return fault_; }
  // With neither: the last line that reads like an error, or else the last of all.
  std::string_view summary() const { return summary_; }

 private:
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

  std::string text_;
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

Diagnosis diagnose(std::string_view stderr_tail, std::string_view stdout_tail, bool crashed) {
  const Ending err(stderr_tail);
  const Ending out(stdout_tail);
  for (const auto* found : {&err.root_cause(), &out.root_cause(), &err.fault(), &out.fault()}) {
    if (!*found) continue;
    const Signature& signature = (*found)->signature;
    const bool explains = !crashed || signature.from_outside || signature.cause == Cause::shared_memory;
    return {explains ? signature.cause : Cause::none, tidy_line((*found)->text)};
  }
  return {Cause::none, tidy_line(err.summary().empty() ? out.summary() : err.summary())};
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
