#include "worker/evidence.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "base/unicode.h"

namespace onward {
namespace {

bool reads_like_error(std::string_view line) {
  constexpr std::array kMarks{"error", "exception", "fatal",   "panic",  "assert",
                              "abort", "not found", "no such", "denied", "fail"};
  const std::string lowered = lower(line);
  return std::ranges::any_of(kMarks, [&](std::string_view mark) { return contains(lowered, mark); });
}

}  // namespace

std::string tidy_line(std::string_view line) {
  constexpr size_t kWidest = 400;
  return shortened(trim(valid_utf8(without_escape_sequences(line.substr(0, 8 * kWidest)))), kWidest);
}

std::string telling_line(std::string_view log_tail) {
  constexpr int kLinesConsidered = 8;
  std::string last;
  for (int considered = 0; considered < kLinesConsidered && !log_tail.empty();) {
    const size_t start = log_tail.find_last_of("\r\n") + 1;
    std::string line = tidy_line(log_tail.substr(start));
    log_tail = log_tail.substr(0, start == 0 ? 0 : start - 1);
    if (line.empty()) continue;
    if (reads_like_error(line)) return line;
    if (considered++ == 0) last = std::move(line);
  }
  return last;
}

}  // namespace onward
