#pragma once

#include <algorithm>
#include <set>
#include <vector>

#include "scheduler/selection.h"

namespace onward {

// Keeps live counts of how the selected trials have ended, for the progress display and the exit code. It
// starts from the counts before the run, and must then be told of every event. The state must outlive it, and
// only the coordinator's thread may call it.
class OutcomeCounts {
 public:
  OutcomeCounts(const State& state, const SelectionCounts& counts);

  void on_event(const Event& event);

  const StatusCounts& finished() const { return finished_; }
  // Returns the finished trials that failed in some way or ran out of memory.
  const std::vector<TrialId>& bad_endings() const { return bad_endings_; }

  // Counts the trials that are finished or that this start means to run.
  uint64_t goal() const { return std::max(goal_, finished_.total()); }
  uint64_t unfinished() const {
    return std::max(goal_ + beyond_limit_, finished_.total()) - finished_.total();
  }
  // If this is false, goal() and unfinished() are upper bounds.
  bool is_exact() const { return is_exact_ && !may_end_early_; }
  // Returns the adopted trials that this start has not selected. They keep their slots, but are not counted.
  const std::set<TrialId>& unselected() const { return unselected_; }

 private:
  void count(TrialId trial, Status status);
  void count_if_cancelled(TrialId trial);

  const State& state_;
  StatusCounts finished_;
  std::vector<TrialId> bad_endings_;
  uint64_t goal_;
  uint64_t beyond_limit_;
  bool is_exact_;
  bool may_end_early_ = false;  // Whether a search or its `confirm` may have fewer trials than were counted.
  bool draws_ = false;          // Whether trials have been added that the first counts did not know.
  std::set<TrialId> unselected_;
  std::set<TrialId> new_ooms_;
  std::set<TrialId> cancelled_;
};

}  // namespace onward
