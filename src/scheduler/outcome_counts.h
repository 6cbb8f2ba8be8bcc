#pragma once

#include <algorithm>
#include <set>
#include <vector>

#include "scheduler/selection.h"

namespace onward {

// How the selected trials stand: the survey at the start, and every event since.
class OutcomeCounts {
 public:
  OutcomeCounts(const State& state, const SelectionCounts& counts);

  void note(const Event& event);

  const StatusCounts& finished() const { return finished_; }
  // Those that failed or ran out of memory.
  const std::vector<TrialId>& bad_endings() const { return bad_endings_; }

  // Of the trials that are finished, or that this start means to run. Upper bounds unless is_exact().
  uint64_t goal() const { return std::max(goal_, finished_.total()); }
  uint64_t unfinished() const {
    return std::max(goal_ + beyond_limit_, finished_.total()) - finished_.total();
  }
  bool is_exact() const { return is_exact_ && !is_exhausted_; }
  // Adopted trials that this start has not selected. They hold their slots to their end, but do not count.
  const std::set<TrialId>& strays() const { return strays_; }

 private:
  void count(TrialId trial, Status status);
  void count_if_cancelled(TrialId trial);

  const State& state_;
  StatusCounts finished_;
  std::vector<TrialId> bad_endings_;
  uint64_t goal_;
  uint64_t beyond_limit_;
  bool is_exact_;
  bool is_exhausted_ = false;
  bool draws_ = false;  // cells that the survey did not know
  std::set<TrialId> strays_;
  std::set<TrialId> new_ooms_;
  std::set<TrialId> cancelled_;
};

}  // namespace onward
