#include "report/progress.h"

#include <utility>

#include "base/unicode.h"
#include "os/clock.h"
#include "os/terminal.h"
#include "report/labels.h"
#include "report/results_table.h"

namespace onward {
namespace {

constexpr Duration kBetweenRedraws = std::chrono::milliseconds(200);
// Drawing may take a fiftieth of the time, however large the run.
constexpr int kRestPerRedraw = 50;
// The end of the run lists them all anyway.
constexpr uint64_t kMostNewsOnTerminal = 10;

}  // namespace

void Progress::say(std::string_view line) { gathered_.append(line).append("\n"); }

void Progress::note(const Ended& ended) {
  const Facts& facts = ended.facts;
  const Trial& trial = *run_.state().find(ended.trial);
  const Attempt& attempt = trial.attempts[ended.attempt - 1];
  const bool is_judged = trial.tuning().score && trial.attempts.size() == ended.attempt;
  const Status status = is_judged                         ? trial.status
                        : is_finished(ended.trial_status) ? ended.trial_status
                                                          : ended.status;
  const std::string& evidence = is_judged ? trial.evidence() : facts.evidence;
  // The dashboard shows how trials end, but not what happened on the way.
  const bool is_news =
      (ended.trial_status == Status::pending && facts.killed != KillReason::stop) || !facts.note.empty();
  if (style_ == Style::log || (style_ == Style::terminal && is_news && ++news_ <= kMostNewsOnTerminal)) {
    std::string line = fmt::format("[{}/{}{}] {} {}", with_commas(score_.finished().total()),
                                   score_.is_exact() ? "" : "≤", with_commas(score_.goal()), name_of(status),
                                   trial_label(trial.def.with_params(trial.params_of(attempt))));
    if (status == Status::paused) {
      line += fmt::format(" at step {}", attempt.highest_saved);
    }
    if (facts.wall) line += " in " + format_measured(*facts.wall);
    if (!evidence.empty()) line += ": " + printable(evidence);
    if (!facts.note.empty()) line += " (" + printable(*facts.note) + ")";
    if (ended.trial_status == Status::pending && facts.killed != KillReason::stop) {
      const std::vector<SavePtr>& checkpoints = trial.checkpoints;
      line += fmt::format(" (will run again{}{})",
                          checkpoints.empty() ? "" : fmt::format(" from step {}", checkpoints.back()->step),
                          ended.status == Status::oom ? ", alone" : "");
    }
    say(line);
  }
  if (!attempt.grant().node.empty()) return;
  for (const Gpu& gpu : ended.faulty_gpus) {
    say(printable(fmt::format("warning: GPU {}{} is out of use until the next start: {}", gpu.name,
                              gpu.uuid.empty() ? "" : " (" + gpu.uuid + ")",
                              facts.evidence.empty() ? *facts.note : facts.evidence)));
  }
}

Strings Progress::describe_pilots() const {
  size_t running = 0;
  size_t queued = 0;
  for (const auto& [name, index] : run_.state().live_workers()) {
    const WorkerState& worker = run_.state().workers()[index];
    if (worker.added.pilot && !worker.leaving) ++(worker.added.is_queued() ? queued : running);
  }
  return running + queued == 0 ? Strings()
                               : Strings{fmt::format("Slurm jobs: {} running, {} queued", running, queued)};
}

void Progress::flush(Instant now) {
  if (style_ != Style::terminal) return pause();
  if (now < next_redraw_) return;
  const Headcount headcount{score_.finished(),    score_.goal(), score_.is_exact(),
                            score_.bad_endings(), true,          describe_pilots()};
  region_.draw(std::exchange(gathered_, {}), dashboard_.lines(run_, spec_, headcount, region_));
  next_redraw_ = now + std::max(kBetweenRedraws, (os::now() - now) * kRestPerRedraw);
}

void Progress::pause() {
  style_ == Style::terminal ? region_.draw(std::exchange(gathered_, {}), {})
                            : os::write_err(std::exchange(gathered_, {}));
}

}  // namespace onward
