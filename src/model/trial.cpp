#include "model/trial.h"

#include <span>

namespace onward {

const Allocation& Attempt::allocation() const {
  static const Allocation nothing;
  return held ? *held : nothing;
}

RetryCounts Trial::retry_counts() const {
  RetryCounts counts;
  for (const Attempt& attempt : std::span(attempts).subspan(reopened_at)) {
    if (attempt.status == Status::pending || attempt.status == Status::running) continue;
    if (attempt.has_advanced()) counts.losses = counts.faults = counts.cuts = counts.attempts = 0;
    counts.cuts += attempt.result.killed == KillReason::time_limit && !attempt.has_advanced() ? 1 : 0;
    counts.attempts += attempt.has_advanced() ? 0 : 1;
    counts.fresh_starts += attempt.result.started_over ? 1 : 0;
    counts.failures += is_failure(attempt.status) ? 1 : 0;
    counts.ooms += attempt.status == Status::oom && attempt.result.filled_gpus.empty() ? 1 : 0;
    counts.losses += is_loss(attempt.status, attempt.result) ? 1 : 0;
    counts.faults += is_fault(attempt.status, attempt.result) ? 1 : 0;
  }
  return counts;
}

bool Trial::is_assigned() const {
  return !attempts.empty() &&
         (attempts.back().status == Status::pending || attempts.back().status == Status::running);
}

size_t Trial::launches() const {
  return attempts.size() - (!attempts.empty() && attempts.back().status == Status::pending ? 1 : 0);
}

const Attempt* Trial::latest() const { return launches() > superseded ? &attempts[launches() - 1] : nullptr; }

const TuningState& Trial::tuning() const {
  static const TuningState none;
  return tuned ? *tuned : none;
}

const std::string& Trial::evidence() const {
  if (const std::optional<Scored>& score = tuning().score; score && !score->evidence.empty()) {
    return score->evidence;
  }
  return reason.empty() && latest() ? *latest()->result.evidence : *reason;
}

}  // namespace onward
