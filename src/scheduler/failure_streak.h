#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/state.h"

namespace onward {

// Notices when the first trials of a new run all fail quickly and alike, which is one mistake, not many
// results.
class FailureStreak {
 public:
  static constexpr size_t kLength = 10;
  static constexpr Duration kQuick = std::chrono::seconds(10);

  explicit FailureStreak(bool armed) : undecided_(armed) {}

  void note_launch(TrialId trial);
  void note_finished(const Trial& trial);

  bool undecided() const { return undecided_; }
  bool tripped() const { return failed_ == kLength; }

 private:
  bool undecided_;
  std::vector<TrialId> first_;
  size_t failed_ = 0;
  std::string likeness_;
};

}  // namespace onward
