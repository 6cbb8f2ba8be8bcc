#include "report/html/log_tail.h"

#include <algorithm>

#include "base/path.h"
#include "base/unicode.h"

namespace onward {
namespace {

// The lines that output leaves on a terminal. A progress bar redraws its line after a carriage return, and
// nested bars move the cursor up between their lines.
class LogScreen {
 public:
  explicit LogScreen(std::string_view output) {
    constexpr std::string_view kCursorUp = "\x1b[A";
    for (size_t at = 0; (at = output.find(kCursorUp)) != std::string_view::npos;) {
      print(take_front(output, at));
      output.remove_prefix(kCursorUp.size());
      if (row_ > 0) --row_;
    }
    print(output);
  }

  std::string text() const { return join(lines_, "\n"); }
  bool has_redraws() const { return has_redraws_; }

 private:
  void print(std::string_view output) {
    const std::string plain = without_escape_sequences(output);
    for (const char c : plain) {
      if (c == '\n' && ++row_ == lines_.size()) lines_.emplace_back();
      const bool was_at_start = std::exchange(is_at_start_, c == '\n' || c == '\r');
      if (is_at_start_) continue;
      if (was_at_start && !lines_[row_].empty()) {
        lines_[row_].clear();
        has_redraws_ = true;
      }
      lines_[row_] += c;
    }
  }

  Strings lines_{""};
  size_t row_ = 0;
  bool is_at_start_ = true;
  bool has_redraws_ = false;
};

struct ShownTail {
  uint64_t bytes_left_out = 0;
  std::string text;
  bool has_redraws = false;
};

ShownTail read_shown_tail(const RunFolder& run, const SavedLog& log, size_t bytes) {
  uint64_t skipped = log.size - std::min<uint64_t>(log.size, bytes);
  std::string tail = run.files().read(log.path, skipped, bytes).value_or("");
  if (const size_t end = tail.find_first_of("\r\n"); skipped > 0 && end < tail.size() / 2) {
    tail.erase(0, end + 1);
    skipped += end + 1;
  }
  const LogScreen screen(tail);
  return {skipped, screen.text(), screen.has_redraws()};
}

}  // namespace

std::optional<SavedLog> find_saved_log(const RunFolder& run, const std::string& path) {
  if (!run.files().inspect(path)) return std::nullopt;
  // A trial can put a link, or a pipe, in the place of its log.
  const std::string target = run.files().resolve(path);
  const auto file = run.files().inspect(target);
  if (!file || file->kind != os::FileInfo::Kind::file) return std::nullopt;
  if (!is_under(target, run.files().resolve(run.layout().root()))) return std::nullopt;
  return SavedLog{target, file->size};
}

void write_log_tail(const RunFolder& run, const SavedLog& log, size_t max_bytes, json::Writer& out) {
  ShownTail tail = read_shown_tail(run, log, max_bytes);
  // Redraws take no room on the page, so more of such a log may fit.
  for (const size_t factor : {4, 16}) {
    if (!tail.has_redraws || tail.bytes_left_out == 0) break;
    ShownTail longer = read_shown_tail(run, log, factor * max_bytes);
    if (longer.text.size() > max_bytes) break;
    tail = std::move(longer);
  }
  out.key("bytes_left_out").integer(static_cast<int64_t>(tail.bytes_left_out));
  out.key("has_redraws").boolean(tail.has_redraws).key("text").string(tail.text);
}

}  // namespace onward
