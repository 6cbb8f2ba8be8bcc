#include "core/backlog.h"

namespace onward {

void Backlog::fill(size_t wanted) {
  constexpr int kMostStepsAtOnce = 10'000;
  for (int step = 0; step < kMostStepsAtOnce && waiting_.size() < wanted && has_more(); ++step) {
    if (const auto id = source_.advance()) admit(*id);
  }
}

void Backlog::admit(TrialId id) {
  const Trial* trial = ledger_.state().find(id);
  if (trial && trial->is_done()) return count(*trial);
  const bool adopted = trial && trial->is_assigned();
  if (const auto reason = adopted ? std::nullopt : source_.skip_reason()) {
    if (!trial || trial->reason != *reason) ledger_.record(Skipped{source_.job().trial, *reason});
    ++outcomes_[Status::skipped];
    return;
  }
  if (trial && trial->is_skipped_by_rule()) ledger_.record(Reopened{id});
  --limit_;
  places_[id] = admitted_;
  (adopted ? in_flight_ : waiting_).emplace(admitted_++, source_.job());
}

void Backlog::count(const Trial& finished) {
  ++outcomes_[finished.status];
  if (is_failure(finished.status)) failures_.push_back(finished.def.id);
}

const Job& Backlog::take(uint64_t place) {
  return in_flight_.insert(waiting_.extract(place)).position->second;
}

void Backlog::settle(TrialId id) {
  const auto place = places_.find(id);
  const Trial& trial = *ledger_.state().find(id);
  if (place == places_.end() || trial.is_assigned()) return;
  waiting_.insert(in_flight_.extract(place->second));
  if (!is_finished(trial.status)) return;
  count(trial);
  waiting_.erase(place->second);
  places_.erase(place);
}

}  // namespace onward
