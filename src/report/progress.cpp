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
constexpr uint64_t kMostBadEndingsOnTerminal = 10;

}  // namespace

Progress::Progress(const State& state, const Survey& survey, Style style)
    : state_(state), style_(style), counts_(survey.done), is_exact_(survey.is_exact) {
  counts_[Status::skipped] += survey.to_skip;
  finished_before_ = finished_at_last_flush_ = counts_.total();
  total_ = finished_before_ + survey.to_run;
}

void Progress::say(std::string_view line) { gathered_.append(line).append("\n"); }

void Progress::note(const Event& event) {
  if (!is_counting_) return;
  if (const auto* ended = std::get_if<Ended>(&event)) note_end(*ended);
  if (const auto* cancelled = std::get_if<Cancelled>(&event)) {
    const Trial& trial = *state_.find(cancelled->trial.id);
    if (!trial.reason.empty()) ++counts_[Status::cancelled];
  }
}

void Progress::note_end(const Ended& ended) {
  if (is_finished(ended.trial_status)) ++counts_[ended.trial_status];
  const Facts& facts = ended.facts;
  const bool is_news =
      (ended.status != Status::ok && facts.killed != KillReason::stop) || !facts.note.empty();
  if (style_ == Style::quiet ||
      (style_ == Style::terminal && (!is_news || ++bad_endings_ > kMostBadEndingsOnTerminal)))
    return;

  const TrialDef& trial = state_.find(ended.trial)->def;
  std::string line =
      fmt::format("[{}] {} {}", fraction(), name_of(ended.status),
                  trial_label(trial.id, trial.scenario, unpack_params(trial.params), trial.repeat));
  if (facts.wall) line += " in " + format_measured(to_seconds(*facts.wall));
  if (!facts.evidence.empty()) line += ": " + printable(facts.evidence);
  if (!facts.note.empty()) line += " (" + printable(facts.note) + ")";
  if (ended.trial_status == Status::pending && facts.killed != KillReason::stop) line += " (will run again)";
  say(line);
}

std::string Progress::fraction() const {
  return fmt::format("{}/{}{}", with_commas(counts_.total()), is_exact_ ? "" : "≤",
                     with_commas(std::max(total_, counts_.total())));
}

std::string Progress::status_line(Instant now) const {
  StatusCounts counts = counts_;
  for (const auto& [name, index] : state_.live_workers())
    counts[Status::running] += state_.workers()[index].open.empty() ? 0 : 1;
  const auto whole_seconds = [](Duration span) {
    return format_span(std::chrono::ceil<std::chrono::seconds>(span));
  };
  std::string line =
      fmt::format("[{}] {} · {} elapsed", fraction(), describe_counts(counts), whole_seconds(now - began_));
  if (expected_end_ != kNever && expected_end_ > now)
    line += fmt::format(" · {} {} left", is_exact_ ? "about" : "at most", whole_seconds(expected_end_ - now));
  return line;
}

void Progress::flush(Instant now) {
  if (const uint64_t finished = counts_.total();
      finished != std::exchange(finished_at_last_flush_, finished)) {
    const double share_left = static_cast<double>(std::max(total_, finished) - finished) /
                              static_cast<double>(finished - finished_before_);
    expected_end_ = now + std::chrono::duration_cast<Duration>((now - began_) * share_left);
  }
  const bool redraws =
      style_ == Style::terminal && began_ != kNever && (now >= next_redraw_ || !gathered_.empty());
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
