#include "core/backlog.h"

#include <utility>

namespace onward {

void Backlog::fill(size_t wanted, size_t free_slots) {
  constexpr int kMostStepsAtOnce = 10'000;
  if (std::exchange(must_reconsider_, false)) skip_needless_jobs();
  for (int step = 0; step < kMostStepsAtOnce && can_read(wanted, free_slots); ++step) {
    if (const auto id = source_.advance()) admit(*id);
  }
}

void Backlog::admit(TrialId id) {
  const Trial* trial = ledger_.state().find(id);
  if (trial && trial->is_done()) return;
  const bool adopted = trial && trial->is_assigned();
  if (const auto skip = adopted ? std::nullopt : source_.skip()) {
    if (!trial || *trial->reason != skip->reason) {
      ledger_.record(Skipped{source_.job().trial, skip->reason, skip->because_of});
    }
    return;
  }
  if (trial && trial->is_skipped_by_rule()) ledger_.record(Reopened{id});
  --limit_;
  put(source_.job(), admitted_++, adopted ? in_flight_ : waiting_);
}

void Backlog::put(Job job, uint64_t place, std::map<uint64_t, Job>& among) {
  constexpr uint64_t kPlaces = uint64_t{1} << 27;  // more than a run has trials
  source_.update(job);
  if (job.progress) {
    place = std::min<uint64_t>(*job.progress, kNoLimit / kPlaces - 1) * kPlaces + place % kPlaces;
  }
  places_[job.trial.id] = place;
  among.emplace(place, std::move(job));
}

void Backlog::skip_needless_jobs() {
  for (auto next = waiting_.begin(); next != waiting_.end();) {
    const Job& job = next++->second;
    if (const auto skip = source_.reconsider(job)) {
      ledger_.record(Skipped{job.trial, skip->reason, skip->because_of});
      settle(job.trial.id);
    }
  }
}

const Job& Backlog::take(uint64_t place) {
  return in_flight_.insert(waiting_.extract(place)).position->second;
}

void Backlog::strand(uint64_t place) {
  places_.erase(waiting_.extract(place).mapped().trial.id);
  ++stranded_;
}

bool Backlog::strand(TrialId id) {
  const auto place = places_.find(id);
  if (place == places_.end() || !waiting_.contains(place->second)) return false;
  strand(uint64_t{place->second});
  return true;
}

void Backlog::settle(TrialId id) {
  const Trial& trial = *ledger_.state().find(id);
  if (trial.is_assigned()) return;
  if (trial.is_done() && source_.learn_from(trial)) has_lessons_ = true;
  // Also for a job that comes back, which was away when the others were reconsidered.
  must_reconsider_ = has_lessons_;
  const auto place = places_.find(id);
  if (place == places_.end()) return;
  auto entry = in_flight_.contains(place->second) ? in_flight_.extract(place->second)
                                                  : waiting_.extract(place->second);
  places_.erase(place);
  if (!is_finished(trial.status)) put(std::move(entry.mapped()), entry.key(), waiting_);
}

}  // namespace onward
