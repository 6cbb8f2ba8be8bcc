#include "report/terminal/progress.h"

#include <utility>

#include "analysis/best_checkpoints.h"
#include "base/unicode.h"
#include "os/clock.h"
#include "os/terminal.h"
#include "report/labels.h"
#include "report/terminal/results_table.h"

namespace onward {
namespace {

constexpr Duration kRedrawInterval = std::chrono::milliseconds(200);
// Drawing may take a fiftieth of the time, however large the run.
constexpr int kRestPerRedraw = 50;
// A terminal gets only this many lines about attempts, since the summary at the end covers the rest.
// What a stop has saved is counted apart, so that earlier restarts cannot hide it.
constexpr uint64_t kMaxMessagesOnTerminal = 10;

}  // namespace

void Progress::print(std::string_view line) { pending_text_.append(line).append("\n"); }

void Progress::on_end(const Ended& ended) {
  const AttemptResult& result = ended.result;
  const Trial& trial = *run_.state().find(ended.trial);
  const Attempt& attempt = trial.attempts[ended.attempt - 1];
  const bool is_judged = trial.tuning().score && trial.attempts.size() == ended.attempt;
  const Status status = is_judged                         ? trial.status
                        : is_finished(ended.trial_status) ? ended.trial_status
                                                          : ended.status;
  const std::string& evidence = is_judged ? trial.evidence() : *result.evidence;
  // The dashboard shows how trials end, but not what happened on the way.
  const bool will_run_again = ended.trial_status == Status::pending && result.killed != KillReason::stop;
  const bool saved_at_stop = result.killed == KillReason::stop && attempt.has_advanced();
  const bool is_noteworthy = will_run_again || saved_at_stop || !result.note.empty();
  uint64_t& shown = saved_at_stop ? saves_shown_ : messages_shown_;
  if (style_ == Style::log ||
      (style_ != Style::quiet && is_noteworthy && ++shown <= kMaxMessagesOnTerminal)) {
    std::string line =
        fmt::format("[{}/{}{}] {} {}", with_commas(outcomes_.finished().total()),
                    outcomes_.is_exact() ? "" : "≤", with_commas(outcomes_.goal()), name_of(status),
                    trial_label(trial.def.with_params(trial.params_of(attempt))));
    if (status == Status::paused) {
      line += fmt::format(" at step {}", attempt.highest_saved);
    }
    if (result.wall) line += " in " + format_measured(*result.wall);
    if (attempt.start_step() > 0) line += fmt::format(" from step {}", attempt.start_step());
    if (!evidence.empty()) line += ": " + printable(evidence);
    if (saved_at_stop) line += fmt::format(" (saved at step {})", attempt.highest_saved);
    if (!result.note.empty()) line += " (" + printable(*result.note) + ")";
    if (will_run_again) {
      const CommittedCheckpoint* latest = latest_on_disk(run_, trial);
      line += fmt::format(" (will run again{}{})", latest ? fmt::format(" from step {}", latest->step) : "",
                          ended.status == Status::oom ? ", alone" : "");
    }
    print(line);
  }
  if (!attempt.allocation().node.empty()) return;
  for (const Gpu& gpu : ended.faulty_gpus) {
    print(printable(fmt::format("warning: GPU {}{} is out of use until the next start: {}", gpu.name,
                                gpu.uuid.empty() ? "" : " (" + gpu.uuid + ")", result.explanation())));
  }
}

Strings Progress::describe_pilots() const {
  size_t running = 0;
  size_t queued = 0;
  std::string backend;
  for (const auto& [name, index] : run_.state().live_workers()) {
    const WorkerState& worker = run_.state().workers()[index];
    if (!worker.added.pilot || worker.added.has_joined() || worker.leaving) continue;
    ++(worker.added.is_queued() ? queued : running);
    backend = worker.added.backend_name();
  }
  if (backend.empty()) return {};
  backend.front() = static_cast<char>(std::toupper(backend.front()));
  return {fmt::format("{} jobs: {} running, {} queued", backend, running, queued)};
}

void Progress::flush(Instant now) {
  if (style_ != Style::terminal) return pause();
  if (now < next_redraw_) return;
  const DashboardCounts counts{
      outcomes_.finished(), outcomes_.goal(), outcomes_.is_exact(), outcomes_.bad_endings(), true,
      describe_pilots()};
  region_.draw(std::exchange(pending_text_, {}), dashboard_.lines(run_, spec_, counts, region_));
  next_redraw_ = now + std::max(kRedrawInterval, (os::now() - now) * kRestPerRedraw);
}

void Progress::pause() {
  style_ == Style::terminal ? region_.draw(std::exchange(pending_text_, {}), {})
                            : os::write_err(std::exchange(pending_text_, {}));
}

}  // namespace onward
