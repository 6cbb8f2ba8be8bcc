#pragma once

#include "worker/coordinator_link.h"
#include "worker/follower_launcher.h"

namespace onward {

// Controls the other nodes of a multi-node trial from its first node. Each has a follower,
// which is a worker with a single order: to run that node's ranks. Only the worker's
// main thread may call it.
class RemoteNodes {
 public:
  // Writes the followers' orders and starts them. `resume_from` is null for a fresh start.
  RemoteNodes(FollowerLauncher& launcher, const Task& task, AttemptFiles files, const Checkpoint* resume_from,
              const Rendezvous& master);
  RemoteNodes(const RemoteNodes&) = delete;
  RemoteNodes& operator=(const RemoteNodes&) = delete;
  ~RemoteNodes() { launcher_.end(); }

  // Reads the followers' reports if due() has come. With `must_end`, it orders them to end their ranks. If
  // one was sent a signal to shut down, it interrupts `worker` as if this node had been.
  void poll(Worker& worker, Instant now, bool must_end);
  Instant due() const { return next_poll_; }
  Peers status() const { return status_; }

  // Ends the followers, waits for their reports unless the stop is forced, and adds their measurements to
  // `result`. If a follower's blame score is above `blame_score`, which is this node's, its ending replaces
  // the one in `result`.
  void finish(CoordinatorLink& link, uint32_t blame_score, AttemptResult& result);

 private:
  struct Node {
    MessageReader<Report> reports;
    std::optional<Instant> last_report_at;
    std::optional<EndedReport> ended;
  };

  void order(const Order& order);

  FollowerLauncher& launcher_;
  AttemptFiles files_;
  Duration grace_;
  std::vector<Node> nodes_;
  Peers status_ = Peers::running;
  Instant began_;
  Instant next_poll_{};
  Instant give_up_at_ = kNever;  // set once they have been ordered to end
};

}  // namespace onward
