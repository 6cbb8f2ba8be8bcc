#pragma once

#include <map>

#include "model/events.h"
#include "model/state.h"

namespace onward {

// Counts a cluster's faults during one start of a run. It decides which nodes to exclude from new jobs, and
// when to stop submitting jobs at all. Only the coordinator's thread may call it.
class NodeHealth {
 public:
  // `max_jobs` is how many jobs may be queued or running at once. More of them may fail before it gives up.
  explicit NodeHealth(uint32_t max_jobs) : max_jobs_(max_jobs) {}

  // These three must be told when a pilot's job starts, when an attempt ends, and when a job ends.
  void on_arrival() { has_started_any_ = true; }
  void on_end(const Ended& ended, const WorkerAdded& worker);
  void on_worker_gone(const WorkerEnding& ending);

  // Returns each excluded node with the fault that excluded it. An exclusion lasts until `onward run` exits.
  const std::map<std::string, std::string>& excluded() const { return excluded_; }
  // Returns why no more jobs should be submitted. It is empty while they may be.
  const std::string& blocker() const { return blocker_; }

 private:
  static constexpr uint32_t kFaultsToExclude = 2;

  void count_fault(const std::string& node, const std::string& why, uint32_t weight = 1);
  void give_up(std::string why);

  std::map<std::string, uint32_t> faults_;  // Each node's count starts again when a trial ends well there.
  std::map<std::string, std::string> excluded_;
  uint32_t max_jobs_;
  uint32_t withdrawn_ = 0;  // These two counts start again when any attempt ends.
  uint32_t failed_starts_ = 0;
  bool has_started_any_ = false;
  std::string blocker_;
};

}  // namespace onward
