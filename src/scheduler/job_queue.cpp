#include "scheduler/job_queue.h"

#include <utility>

namespace onward {

void JobQueue::fill(size_t wanted, size_t free_slots) {
  constexpr int kMaxStepsAtOnce = 10'000;
  while (std::exchange(must_check_for_skips_, false)) skip_pruned_jobs();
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
    source_.on_trial_finished(*recorder_.state().find(id));
    return;
  }
  if (trial && trial->is_skipped_by_rule()) recorder_.record(Reopened{id});
  --limit_;
  put(source_.job(), admitted_++, adopted);
}

void JobQueue::let_next_wait(uint64_t service) {
  if (service == 0) return;
  ServiceJobs& jobs = services_[service];
  if (--jobs.active > 0 || jobs.held_back.empty()) return;
  waiting_.insert(held_back_.extract(jobs.held_back.extract(jobs.held_back.begin()).value()));
  ++jobs.active;
}

void JobQueue::put(Job job, uint64_t position, bool is_assigned) {
  constexpr uint64_t kPositions = uint64_t{1} << 27;  // A run has fewer trials than this.
  source_.update(job);
  if (job.progress) {
    position =
        std::min<uint64_t>(*job.progress, kNoLimit / kPositions - 1) * kPositions + position % kPositions;
  }
  positions_[job.trial.id] = position;
  ServiceJobs* others = job.service == 0 ? nullptr : &services_[job.service];
  const bool is_held_back = others && others->active > 0 && !is_assigned;
  if (is_held_back) others->held_back.insert(position);
  if (others && !is_held_back) ++others->active;
  (is_assigned ? in_flight_ : is_held_back ? held_back_ : waiting_).emplace(position, std::move(job));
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
  const Job job = std::move(waiting_.extract(position).mapped());
  positions_.erase(job.trial.id);
  let_next_wait(job.service);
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
  if (is_finished(trial.status) && source_.on_trial_finished(trial)) may_have_pruned_jobs_ = true;
  // A job that comes back must be checked too, since it was away when the others were.
  must_check_for_skips_ = may_have_pruned_jobs_;
  const auto position = positions_.find(id);
  if (position == positions_.end()) return;
  if (const auto held = held_back_.find(position->second); held != held_back_.end()) {
    if (!is_finished(trial.status)) return;
    services_[held->second.service].held_back.erase(held->first);
    held_back_.erase(held);
    positions_.erase(position);
    return;
  }
  auto entry = in_flight_.contains(position->second) ? in_flight_.extract(position->second)
                                                     : waiting_.extract(position->second);
  positions_.erase(position);
  if (is_finished(trial.status)) return let_next_wait(entry.mapped().service);
  if (entry.mapped().service != 0) --services_[entry.mapped().service].active;
  put(std::move(entry.mapped()), entry.key(), false);
}

}  // namespace onward
