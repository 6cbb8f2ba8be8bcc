#include "report/progress.h"

#include <utility>

#include "base/unicode.h"
#include "os/terminal.h"
#include "report/results_table.h"

namespace onward {
namespace {

constexpr std::string_view kClearLine = "\r\x1b[K";
constexpr Duration kBetweenRedraws = std::chrono::milliseconds(100);
// The end of the run lists them all anyway.
constexpr uint64_t kMostNewsOnTerminal = 10;

}  // namespace

void Progress::say(std::string_view line) { gathered_.append(line).append("\n"); }

void Progress::note(const Ended& ended) {
  const Facts& facts = ended.facts;
  const Trial& trial = *state_.find(ended.trial);
  const bool is_judged = trial.tuning().score && trial.attempts.size() == ended.attempt;
  const Status status = is_judged ? trial.status : ended.status;
  const std::string& evidence = is_judged ? trial.evidence() : facts.evidence;
  const bool is_news = (status != Status::ok && status != Status::paused && status != Status::stopped &&
                        facts.killed != KillReason::stop) ||
                       !facts.note.empty();
  if (style_ == Style::log || (style_ == Style::terminal && is_news && ++news_ <= kMostNewsOnTerminal)) {
    std::string line = fmt::format("[{}] {} {}", fraction(), name_of(status),
                                   trial_label({trial.def.id, trial.def.scenario,
                                                trial.attempts[ended.attempt - 1].params, trial.def.repeat}));
    if (status == Status::paused) {
      line += fmt::format(" at step {}", trial.attempts[ended.attempt - 1].highest_saved);
    }
    if (facts.wall) line += " in " + format_measured(to_seconds(*facts.wall));
    if (!evidence.empty()) line += ": " + printable(evidence);
    if (!facts.note.empty()) line += " (" + printable(facts.note) + ")";
    if (ended.trial_status == Status::pending && facts.killed != KillReason::stop) {
      const std::vector<SavePtr>& checkpoints = trial.checkpoints;
      line += fmt::format(" (will run again{}{})",
                          checkpoints.empty() ? "" : fmt::format(" from step {}", checkpoints.back()->step),
                          ended.status == Status::oom ? ", alone" : "");
    }
    say(line);
  }
  if (!trial.attempts[ended.attempt - 1].grant().node.empty()) return;
  for (const Gpu& gpu : ended.faulty_gpus) {
    say(printable(fmt::format("warning: GPU {}{} is out of use until the next start: {}", gpu.name,
                              gpu.uuid.empty() ? "" : " (" + gpu.uuid + ")",
                              facts.evidence.empty() ? facts.note : facts.evidence)));
  }
}

std::string Progress::fraction() const {
  return fmt::format("{}/{}{}", with_commas(score_.finished().total()), score_.is_exact() ? "" : "≤",
                     with_commas(score_.goal()));
}

std::string Progress::status_line(Instant now) const {
  StatusCounts counts = score_.finished();
  for (const auto& [name, index] : state_.live_workers()) {
    counts[Status::running] += state_.workers()[index].open.empty() ? 0 : 1;
  }
  const auto whole_seconds = [](Duration span) {
    return format_span(std::chrono::ceil<std::chrono::seconds>(span));
  };
  std::string line =
      fmt::format("[{}] {} · {} elapsed", fraction(), describe_counts(counts), whole_seconds(now - began_));
  if (expected_end_ != kNever && expected_end_ > now) {
    line += fmt::format(" · {} {} left", score_.is_exact() ? "about" : "at most",
                        whole_seconds(expected_end_ - now));
  }
  return line;
}

void Progress::flush(Instant now) {
  if (const uint64_t finished = score_.finished().total();
      finished != std::exchange(finished_seen_, finished)) {
    const double share_left =
        static_cast<double>(score_.goal() - finished) / static_cast<double>(finished - finished_before_);
    expected_end_ = now + std::chrono::duration_cast<Duration>((now - began_) * share_left);
  }
  const bool redraws = style_ == Style::terminal && (now >= next_redraw_ || !gathered_.empty());
  if (!redraws && gathered_.empty()) return;
  std::string text = std::string(is_drawn_ ? kClearLine : "") + std::exchange(gathered_, {});
  if (redraws) text += shortened(status_line(now), os::terminal_width(os::Stream::err).value_or(80) - 1);
  is_drawn_ = redraws;
  next_redraw_ = now + kBetweenRedraws;
  os::write_err(text);
}

void Progress::pause() {
  os::write_err(std::string(std::exchange(is_drawn_, false) ? kClearLine : "") +
                std::exchange(gathered_, {}));
}

}  // namespace onward
