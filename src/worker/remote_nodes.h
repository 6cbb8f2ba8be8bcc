#pragma once

#include "os/processes.h"
#include "worker/coordinator_link.h"

namespace onward {

// The other nodes of a trial, as its first sees them. One srun starts a follower on each, which is a worker
// with one order: to run that node's ranks.
class RemoteNodes {
 public:
  RemoteNodes(const Task& task, const RunLayout& layout, AttemptFiles files, const Checkpoint* given,
              const Rendezvous& master);
  RemoteNodes(const RemoteNodes&) = delete;
  RemoteNodes& operator=(const RemoteNodes&) = delete;
  ~RemoteNodes() { end_step(); }

  // With `must_end`, they are told to end their ranks.
  void look(Instant now, bool must_end);
  Instant due() const { return next_look_; }
  Peers standing() const { return standing_; }

  // Waits for them all. Where one of them is under more `blame_score` than this node, its ending is the
  // trial's.
  void finish(CoordinatorLink& link, uint32_t blame_score, AttemptResult& result);

 private:
  struct Node {
    MessageReader<Report> reports;
    std::optional<Instant> last_heard;
    std::optional<EndedReport> ended;
  };

  void order(const Order& order);
  void end_step() const;
  EndedReport explain_silence() const;

  AttemptFiles files_;
  Duration grace_;
  os::Process srun_;
  std::vector<Node> nodes_;
  Peers standing_ = Peers::running;
  Instant began_;
  Instant next_look_{};
  Instant give_up_at_ = kNever;  // once they have been told to end
};

}  // namespace onward
