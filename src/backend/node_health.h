#pragma once

#include <map>

#include "model/events.h"
#include "model/state.h"

namespace onward {

// What one start has learnt of a cluster's faults: which nodes to keep away from, and when to give up.
class NodeHealth {
 public:
  explicit NodeHealth(uint32_t max_jobs) : max_jobs_(max_jobs) {}

  void note_arrival() { has_started_any_ = true; }
  void note_end(const Ended& ended, const WorkerAdded& worker);
  void note_death(const WorkerEnding& ending);

  // Each with its last fault.
  const std::map<std::string, std::string>& excluded() const { return excluded_; }
  // Why no more jobs should be submitted. Empty while they may.
  const std::string& verdict() const { return verdict_; }

 private:
  static constexpr uint32_t kStrikesToExclude = 2;

  void strike(const std::string& node, const std::string& why, uint32_t weight = 1);
  void give_up(std::string why);

  std::map<std::string, uint32_t> strikes_;  // since a trial last ended well there
  std::map<std::string, std::string> excluded_;
  uint32_t max_jobs_;
  uint32_t withdrawn_ = 0;
  uint32_t failed_starts_ = 0;  // both since a trial last ended
  bool has_started_any_ = false;
  std::string verdict_;
};

}  // namespace onward
