#pragma once

#include <set>

#include "model/messages.h"
#include "model/state.h"

namespace onward::sim {

// Records what the workers really launched and how each launch ended, and checks the journal against that.
class LaunchChecker {
 public:
  // Returns the launch's id, which is never 0.
  uint64_t on_launch(const RunOrder& order, const std::string& worker);
  // Puts the launch's id into its result, in the place of a measurement, so that it reaches the journal.
  static void tag(AttemptResult& result, uint64_t launch_id) { result.max_rss_bytes = launch_id; }
  // Records that the worker has reported the end of the launch.
  void on_reported(uint64_t launch_id) { launches_[launch_id - 1].is_reported = true; }

  // Records that a fault may have lost the worker's reports, or delayed them until they were ignored.
  void exempt_worker(const std::string& worker) { exempt_workers_.insert(worker); }
  void exempt_all_workers();
  bool is_exempt(const std::string& worker) const { return exempt_workers_.contains(worker); }
  // Records that a coordinator was frozen for so long that another may have taken over.
  void exempt_epoch(uint32_t epoch) { exempt_epochs_.insert(epoch); }

  // Throws a Violation unless the final state fits the launches. The `tickets` are those in the journal.
  void check_against(const State& state, const std::set<Ticket>& tickets) const;

 private:
  struct Launch {
    TrialId trial;
    uint32_t attempt;
    std::string worker;
    Ticket ticket;
    bool is_reported = false;

    // The same three values name the launch's files.
    auto key() const { return std::tuple(trial, attempt, worker); }
  };

  std::vector<Launch> launches_;
  std::set<std::string> exempt_workers_;
  std::set<uint32_t> exempt_epochs_;
};

}  // namespace onward::sim
