#pragma once

#include <limits>
#include <unordered_map>

#include "model/event_recorder.h"
#include "model/state.h"
#include "scheduler/jobs.h"

namespace onward {

// Holds the selected trials between the JobSource and their outcome: those that wait, and those that are
// assigned to a worker. It reads only a little ahead, so its size does not depend on the run's.
//
// Of the jobs that share a service, only one at a time waits or is assigned, and the others are held back.
// The recorder and the source must outlive it, and only the coordinator's thread may call it.
class JobQueue {
 public:
  static constexpr uint64_t kNoLimit = std::numeric_limits<uint64_t>::max();

  // The queue takes at most `limit` unfinished trials from the source.
  JobQueue(EventRecorder& recorder, JobSource& source, uint64_t limit)
      : recorder_(recorder), source_(source), limit_(limit) {}

  // Reads from the source until `wanted` jobs wait, or for a bounded time, and records the skips that it
  // meets. From a source that learns from results it reads only until `free_slots` jobs wait.
  void fill(size_t wanted, size_t free_slots);
  // Returns whether fill would read anything.
  bool can_read(size_t wanted, size_t free_slots) const {
    return has_more() && waiting_.size() < (source_.learns_from_results() ? free_slots : wanted) &&
           source_.is_ready(positions_.empty());
  }
  bool has_more() const { return limit_ > 0 && !source_.exhausted(); }
  // Returns whether it has yet to read trials that wait for no results.
  bool has_more_listed() const { return has_more() && !source_.learns_from_results(); }
  bool is_source_working() const { return source_.is_working_in_background(); }

  // A job that comes back from a worker has its old position.
  const JobsInOrder& waiting() const { return waiting_; }
  const JobsInOrder& in_flight() const { return in_flight_; }
  // Moves a waiting job to those in flight.
  const Job& take(uint64_t position);
  // Drops a waiting job, whose trial stays pending for a later start.
  void leave_pending(uint64_t position);
  // Does the same by the trial's id. It returns false if the trial is not waiting.
  bool leave_pending(TrialId id);
  uint64_t left_pending() const { return left_pending_; }

  // Drops a trial's job if the trial has finished, and otherwise makes it wait again. Call it when the trial
  // has left a worker, was cancelled or has changed. It records nothing.
  void refresh(TrialId id);

 private:
  void admit(TrialId id);
  void put(Job job, uint64_t position, bool is_assigned);
  void skip_pruned_jobs();
  // Must be told of a job of this service that no longer waits and is not assigned.
  void let_next_wait(uint64_t service);

  EventRecorder& recorder_;
  JobSource& source_;
  uint64_t limit_;
  uint64_t admitted_ = 0;
  uint64_t left_pending_ = 0;
  bool may_have_pruned_jobs_ = false;
  bool must_check_for_skips_ = false;
  JobsInOrder waiting_;
  JobsInOrder in_flight_;
  JobsInOrder held_back_;

  // The jobs of one service.
  struct ServiceJobs {
    size_t active = 0;             // This many wait or are assigned.
    std::set<uint64_t> held_back;  // These are positions.
  };
  std::unordered_map<uint64_t, ServiceJobs> services_;
  std::unordered_map<TrialId, uint64_t> positions_;
};

}  // namespace onward
