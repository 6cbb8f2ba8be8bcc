#pragma once

#include <atomic>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <utility>

#include "model/attempt_result.h"
#include "os/processes.h"
#include "os/signals.h"
#include "os/spawn.h"
#include "worker/memory_limit.h"
#include "worker/termination_request.h"

namespace onward {

struct Limits {
  std::optional<Duration> timeout;
  Duration grace{};
  MemoryLimit* memory = nullptr;
};

struct RankExit {
  uint32_t rank = 0;
  std::optional<int> code;
  std::optional<int> signal;
  bool by_itself = true;  // before it was sent any signal of ours
};

struct LeaderExit {
  Duration wall{};
  KillReason killed = KillReason::none;
  std::vector<RankExit> ranks;  // in the order in which they ended

  // The first to fail, or else the first.
  const RankExit& first() const;
};

// The descendants of this process, and the limits on them. It never waits, and never touches the run's disk.
class ProcessTree {
 public:
  ProcessTree();

  // These children and their descendants are no part of the tree: they are neither measured nor signalled.
  void spare(std::set<int> children) { spared_ = std::move(children); }
  void spare_all_present();
  const std::set<int>& spared() const { return spared_; }
  bool is_empty() const;

  // Each of these two starts a phase. Call advance() until it is over.
  void follow(std::span<const os::Spawned> leaders, const Limits& limits);
  void sweep(Duration grace);

  // Whether the phase is over: the leaders have exited by themselves, or else the whole tree is gone. One
  // leader's failure ends the others, and `peers` count as one more.
  bool advance(const TerminationRequest& termination, Peers peers = Peers::done);
  // For any thread.
  bool is_ending() const { return ending_; }
  // advance() is needed again when this is readable, or at due().
  int fd() const { return child_signals_.fd(); }
  Instant due() const;

  const LeaderExit& exit() const { return exit_; }
  // Of all of the tree that was reaped since the last call.
  os::Usage take_usage() { return std::exchange(usage_, {}); }

 private:
  void reap();
  void begin_ending(KillReason reason, Duration grace, Duration wait_time = {});
  void plan_signals(Duration wait_time, Duration grace);
  void terminate();
  void send_to(const std::vector<os::Process>& processes, int signal);

  os::SignalQueue child_signals_;
  std::set<int> spared_;
  std::map<int, uint32_t> leaders_;  // the rank of each that has not ended, by pid
  bool has_signalled_ = false;
  bool has_terminated_ = false;  // all but the servers of file systems, in this phase
  bool has_peers_ = false;
  Instant launched_at_{};
  Limits limits_;
  std::atomic<bool> ending_ = false;
  Instant timeout_at_ = kNever;
  Instant terminate_at_ = kNever;
  Instant terminate_servers_at_ = kNever;  // at the latest
  Instant kill_at_ = kNever;
  LeaderExit exit_;
  os::Usage usage_;
};

}  // namespace onward
