#include "scheduler/failure_streak.h"

#include <algorithm>

#include "diagnosis/likeness.h"

namespace onward {

void FailureStreak::on_launch(TrialId trial) {
  if (undecided_ && first_.size() < kLength && std::ranges::find(first_, trial) == first_.end()) {
    first_.push_back(trial);
  }
}

void FailureStreak::on_finished(const Trial& trial) {
  if (!undecided_ || std::ranges::find(first_, trial.def.id) == first_.end()) return;
  const bool quick_failure =
      trial.status == Status::failed && trial.latest()->result.wall.value_or(Duration()) < kQuick;
  if (quick_failure && failed_ == 0) likeness_ = failure_likeness(trial);
  const bool continues = quick_failure && failure_likeness(trial) == likeness_;
  if (continues) ++failed_;
  undecided_ = continues && !tripped();
}

}  // namespace onward
