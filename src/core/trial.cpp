#include "core/trial.h"

#include <span>

namespace onward {

const Grant& Attempt::grant() const {
  static const Grant nothing;
  return held ? *held : nothing;
}

Tally Trial::tally() const {
  Tally tally;
  for (const Attempt& attempt : std::span(attempts).subspan(reopened_at)) {
    if (attempt.status == Status::pending || attempt.status == Status::running) continue;
    if (attempt.has_advanced()) tally.losses = tally.faults = tally.cuts = tally.attempts = 0;
    tally.cuts += attempt.facts.killed == KillReason::time_limit && !attempt.has_advanced() ? 1 : 0;
    tally.attempts += attempt.has_advanced() ? 0 : 1;
    tally.fresh_starts += attempt.facts.started_over ? 1 : 0;
    tally.failures += is_failure(attempt.status) ? 1 : 0;
    tally.ooms += attempt.status == Status::oom && attempt.facts.filled_gpus.empty() ? 1 : 0;
    tally.losses += is_loss(attempt.status, attempt.facts) ? 1 : 0;
    tally.faults += is_fault(attempt.status, attempt.facts) ? 1 : 0;
  }
  return tally;
}

bool Trial::is_assigned() const {
  return !attempts.empty() &&
         (attempts.back().status == Status::pending || attempts.back().status == Status::running);
}

size_t Trial::launches() const {
  return attempts.size() - (!attempts.empty() && attempts.back().status == Status::pending ? 1 : 0);
}

const Attempt* Trial::latest() const { return launches() > superseded ? &attempts[launches() - 1] : nullptr; }

const Tuning& Trial::tuning() const {
  static const Tuning none;
  return tuned ? *tuned : none;
}

const std::string& Trial::evidence() const {
  if (const std::optional<Scored>& score = tuning().score; score && !score->evidence.empty()) {
    return score->evidence;
  }
  return reason.empty() && latest() ? latest()->facts.evidence : *reason;
}

}  // namespace onward
