#include "scheduler/job_queue.h"

#include <utility>

namespace onward {

void JobQueue::fill(size_t wanted, size_t free_slots) {
  constexpr int kMaxStepsAtOnce = 10'000;
  if (std::exchange(must_check_for_skips_, false)) skip_pruned_jobs();
  for (int step = 0; step < kMaxStepsAtOnce && can_read(wanted, free_slots); ++step) {
    if (const auto id = source_.advance()) admit(*id);
  }
}

void JobQueue::admit(TrialId id) {
  if (recorder_.state().trials().done_status(id)) return;
  const Trial* trial = recorder_.state().find(id);
  const bool adopted = trial && trial->is_assigned();
  if (const auto skip = adopted ? std::nullopt : source_.skip()) {
    if (!trial || *trial->reason != skip->reason) {
      recorder_.record(Skipped{source_.job().trial, skip->reason, skip->because_of});
    }
    return;
  }
  if (trial && trial->is_skipped_by_rule()) recorder_.record(Reopened{id});
  --limit_;
  put(source_.job(), admitted_++, adopted ? in_flight_ : waiting_);
}

void JobQueue::put(Job job, uint64_t position, JobsInOrder& among) {
  constexpr uint64_t kPositions = uint64_t{1} << 27;  // A run has fewer trials than this.
  source_.update(job);
  if (job.progress) {
    position =
        std::min<uint64_t>(*job.progress, kNoLimit / kPositions - 1) * kPositions + position % kPositions;
  }
  positions_[job.trial.id] = position;
  among.emplace(position, std::move(job));
}

void JobQueue::skip_pruned_jobs() {
  for (auto next = waiting_.begin(); next != waiting_.end();) {
    const Job& job = next++->second;
    if (const auto skip = source_.skip_again(job)) {
      recorder_.record(Skipped{job.trial, skip->reason, skip->because_of});
      refresh(job.trial.id);
    }
  }
}

const Job& JobQueue::take(uint64_t position) {
  return in_flight_.insert(waiting_.extract(position)).position->second;
}

void JobQueue::leave_pending(uint64_t position) {
  positions_.erase(waiting_.extract(position).mapped().trial.id);
  ++left_pending_;
}

bool JobQueue::leave_pending(TrialId id) {
  const auto position = positions_.find(id);
  if (position == positions_.end() || !waiting_.contains(position->second)) return false;
  leave_pending(uint64_t{position->second});
  return true;
}

void JobQueue::refresh(TrialId id) {
  const Trial& trial = *recorder_.state().find(id);
  if (trial.is_assigned()) return;
  if (trial.is_done() && source_.on_trial_finished(trial)) may_have_pruned_jobs_ = true;
  // A job that comes back must be checked too, since it was away when the others were.
  must_check_for_skips_ = may_have_pruned_jobs_;
  const auto position = positions_.find(id);
  if (position == positions_.end()) return;
  auto entry = in_flight_.contains(position->second) ? in_flight_.extract(position->second)
                                                     : waiting_.extract(position->second);
  positions_.erase(position);
  if (!is_finished(trial.status)) put(std::move(entry.mapped()), entry.key(), waiting_);
}

}  // namespace onward
