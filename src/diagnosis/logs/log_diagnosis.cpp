#include "diagnosis/logs/log_diagnosis.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "base/unicode.h"
#include "diagnosis/logs/log_ending.h"
#include "diagnosis/logs/out_of_memory.h"
#include "diagnosis/logs/signatures.h"

namespace onward {
namespace {

// Buffers and pipes blur the order of two streams, so only what comes this much later is known to be later.
constexpr Duration kClearlyLater = std::chrono::milliseconds(500);

// One stream's ending, with the other stream, which may show that the trial outlived an error.
struct Stream {
  const LogEnding& ending;
  const LogEnding& other_ending;
  const Log& other_log;
};

// Returns the line that explains the failure, given that `found` does so as far as its own stream shows.
std::optional<LogLine> check_against_other_stream(const LogLine& found, const Stream& stream) {
  if (found.signature.from_outside) return found;
  const LogEnding later(stream.other_log, found.at + kClearlyLater);
  const std::optional<LogLine>& wrapper = stream.ending.wrapper_error();
  if (wrapper && later.has_progress()) return wrapper;
  if (later.moves_on()) return std::nullopt;
  // A handler that announced a recovery had dealt with the error, so its own error is a new one.
  const bool has_recovered = stream.ending.has_recovered() || stream.other_ending.has_recovered();
  return has_recovered && stream.ending.handler_error() ? stream.ending.handler_error() : found;
}

}  // namespace

std::string tidy_line(std::string_view line) {
  constexpr size_t kMaxWidth = 400;
  line = trim(line);
  if (line.size() <= kMaxWidth) return valid_utf8(line);
  // A long line is a message with much detail, or a message after a progress bar that never ended its line.
  constexpr size_t kHead = 260;
  return valid_utf8(
      fmt::format("{} … {}", line.substr(0, kHead), line.substr(line.size() - (kMaxWidth - kHead))));
}

Diagnosis diagnose(const Log& stderr_tail, const Log& stdout_tail, bool crashed) {
  const LogEnding err(stderr_tail);
  const LogEnding out(stdout_tail);
  const Stream errors{err, out, stdout_tail};
  const Stream output{out, err, stderr_tail};
  std::array candidates{std::pair(err.root_cause(), &errors), std::pair(out.root_cause(), &output),
                        std::pair(err.fault(), &errors), std::pair(out.fault(), &output)};
  // A server often logs its error to stdout, while its parent's vague one goes to stderr.
  if (err.root_cause() && !err.has_specific_error() && out.has_specific_error() && out.is_error_recent()) {
    std::swap(candidates[0], candidates[1]);
  }
  bool has_moved_on = false;
  for (const auto& [candidate, stream] : candidates) {
    if (!candidate) continue;
    const std::optional<LogLine> found = check_against_other_stream(*candidate, *stream);
    if (!found) {
      has_moved_on = has_moved_on || stream == &errors;
      continue;
    }
    const Signature& signature = found->signature;
    const bool explains = !crashed || signature.from_outside || signature.cause == Cause::shared_memory ||
                          err.has_killed_itself() || out.has_killed_itself();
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
