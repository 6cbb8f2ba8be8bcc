#pragma once

#include <limits>
#include <map>
#include <unordered_map>

#include "model/event_recorder.h"
#include "model/state.h"
#include "scheduler/jobs.h"

namespace onward {

// The selected trials on their way from the source to an outcome. It reads only a little ahead.
class JobQueue {
 public:
  static constexpr uint64_t kNoLimit = std::numeric_limits<uint64_t>::max();

  // Takes at most `limit` unfinished trials from the source.
  JobQueue(EventRecorder& recorder, JobSource& source, uint64_t limit)
      : recorder_(recorder), source_(source), limit_(limit) {}

  // Reads on until `wanted` jobs wait, or for a bounded time. Records the skips that it meets.
  void fill(size_t wanted, size_t free_slots);
  bool can_read(size_t wanted, size_t free_slots) const {
    return has_more() && waiting_.size() < (source_.learns_from_results() ? free_slots : wanted);
  }
  bool has_more() const { return limit_ > 0 && !source_.exhausted(); }

  // In launch order. A job that comes back has its old place.
  const std::map<uint64_t, Job>& waiting() const { return waiting_; }
  const std::map<uint64_t, Job>& in_flight() const { return in_flight_; }
  const Job& take(uint64_t position);
  // Leaves a waiting job pending, for a later start.
  void leave_pending(uint64_t position);
  // The same for a trial that has just come back from a worker, if it is waiting.
  bool leave_pending(TrialId id);
  uint64_t left_pending() const { return left_pending_; }

  // Call it when the trial has left a worker, was cancelled, or has changed. It records nothing.
  void refresh(TrialId id);

 private:
  void admit(TrialId id);
  void put(Job job, uint64_t position, std::map<uint64_t, Job>& among);
  void skip_needless_jobs();

  EventRecorder& recorder_;
  JobSource& source_;
  uint64_t limit_;
  uint64_t admitted_ = 0;
  uint64_t left_pending_ = 0;
  bool may_have_needless_jobs_ = false;
  bool must_check_for_skips_ = false;
  std::map<uint64_t, Job> waiting_;
  std::map<uint64_t, Job> in_flight_;
  std::unordered_map<TrialId, uint64_t> positions_;
};

}  // namespace onward
