#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/state.h"

namespace onward {

// Detects that the first ten trials of a new run have all failed quickly and in the same way. That is one
// mistake and not ten results, so the run should halt. Only the coordinator's thread may call it.
class FailureStreak {
 public:
  static constexpr size_t kLength = 10;
  static constexpr Duration kQuick = std::chrono::seconds(10);

  // If `armed` is false, as on a resume, it never trips.
  explicit FailureStreak(bool armed) : undecided_(armed) {}

  void on_launch(TrialId trial);
  void on_finished(const Trial& trial);

  // Returns whether it may still trip.
  bool undecided() const { return undecided_; }
  bool tripped() const { return failed_ == kLength; }

 private:
  bool undecided_;
  std::vector<TrialId> first_;
  size_t failed_ = 0;
  std::string likeness_;
};

}  // namespace onward
