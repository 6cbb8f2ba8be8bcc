#pragma once

#include <atomic>
#include <csignal>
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
#include "worker/reused_process.h"
#include "worker/termination_request.h"

namespace onward {

// The limits that a ProcessTree enforces on one command or hook.
struct Limits {
  std::optional<Duration> timeout;
  Duration grace{};               // from SIGTERM to SIGKILL
  MemoryLimit* memory = nullptr;  // null for no limit
  // If the leader is this process, it also counts as having exited once it is ready for its next trial.
  ReusedProcess* reused = nullptr;
};

// How the first process of one rank exited. Either `code` or `signal` is present.
struct RankExit {
  uint32_t rank = 0;
  std::optional<int> code;
  std::optional<int> signal;
  bool by_itself = true;  // it exited before Onward had signalled any process of the tree
};

// How a command's leaders exited. A leader is a process that Onward started directly, one for each rank.
struct LeaderExit {
  Duration wall{};                       // from the launch to the last leader's exit
  KillReason killed = KillReason::none;  // why Onward ended them, if it did
  std::vector<RankExit> ranks;           // in the order in which they ended

  // Returns the first rank that failed, or else the first that exited. At least one must have exited.
  const RankExit& first() const;
};

// Supervises all descendants of this process: it reaps them, enforces their limits, and ends them with
// SIGTERM and then SIGKILL. It leaves behind a process that outlasts SIGKILL by a minute, as one can that is
// stuck in a driver. It never blocks, and never touches the run folder.
//
// A process may have only one, because it takes over SIGCHLD and adopts orphans. One thread at a time may
// call it, except that any thread may call is_ending().
class ProcessTree {
 public:
  ProcessTree();

  // Leaves these children and their descendants out of the tree, so that they are neither measured nor
  // signalled. The set replaces any earlier one.
  void exclude(std::set<int> children);
  void exclude_too(int child) { excluded_.insert(child); }
  void include(int child) { excluded_.erase(child); }
  // Excludes exactly the children that exist now.
  void exclude_all_present();
  const std::set<int>& excluded() const { return excluded_; }
  bool is_empty() const;

  // Starts a phase that supervises `leaders`, which are in the order of their ranks. Call advance() until the
  // phase is over.
  void follow(std::span<const os::Spawned> leaders, const Limits& limits);
  // Starts a phase that ends the processes that remain, with at most a second of `grace`.
  void end_leftovers(Duration grace);

  // Forgets the limits of the phase that is over, so that what they point to may be destroyed.
  void end_phase() { limits_ = {}; }

  // Reaps processes, and sends the signals that are due. Returns true once the phase is over: the leaders
  // have exited by themselves, or else the whole tree is gone. One leader's failure ends the others, and the
  // `peers` on other nodes count as one more leader.
  bool advance(const TerminationRequest& termination, Peers peers = Peers::done);
  // Returns whether the tree has begun to end its processes.
  bool is_ending() const { return ending_; }
  // Call advance() again when one of fds() is readable, or when due() has come.
  std::array<int, 2> fds() const {
    return {child_signals_.fd(), limits_.reused && !ending_ ? limits_.reused->fd() : -1};
  }
  Instant due() const;

  const LeaderExit& exit() const { return exit_; }
  // Returns the resources used by the processes that were reaped since the last call.
  os::Usage take_usage() { return std::exchange(usage_, {}); }
  // Returns the pids of the processes that were left behind since the last call.
  std::vector<int> take_stuck() { return std::exchange(newly_stuck_, {}); }

 private:
  void reap();
  void begin_ending(KillReason reason, Duration grace, Duration wait_time = {});
  void plan_signals(Duration wait_time, Duration grace);
  void terminate();
  void send_to(const std::vector<os::Process>& processes, int signal);
  void leave_stuck_behind();

  os::SignalQueue child_signals_;
  std::set<int> excluded_;
  std::set<int> stuck_;  // the children that were left behind, and so are always excluded
  std::vector<int> newly_stuck_;
  std::map<int, uint32_t> leaders_;  // the rank of each that has not ended, by pid
  bool has_signalled_ = false;
  bool has_terminated_ = false;  // SIGTERM went to all but FUSE servers in this phase
  bool has_peers_ = false;
  Instant launched_at_{};
  Limits limits_;
  std::atomic<bool> ending_ = false;
  Instant timeout_at_ = kNever;
  Instant terminate_at_ = kNever;
  Instant terminate_servers_at_ = kNever;  // at the latest
  Instant kill_at_ = kNever;
  Instant give_up_at_ = kNever;
  LeaderExit exit_;
  os::Usage usage_;
};

// A process that only keeps a tree, as for a service or for `setup`, is told with these signals to end it.
constexpr int kEndPolitely = SIGTERM;
constexpr int kEndNow = SIGUSR1;

// Blocks until the tree's phase is over. Any of the `signals` makes `termination` end the tree.
void finish_phase(ProcessTree& tree, os::SignalQueue& signals, TerminationRequest& termination);

}  // namespace onward
