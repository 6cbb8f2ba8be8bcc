#include "worker/process_tree.h"

#include <algorithm>
#include <csignal>

#include "os/clock.h"
#include "os/processes.h"

namespace onward {
namespace {

using std::chrono::milliseconds;

// Leftover processes get a moment to finish by themselves, as the reader of `> >(gzip)` needs. Their grace is
// short, because the next trial waits for them.
constexpr Duration kLeftoverWait = milliseconds(200);
constexpr Duration kLeftoverGrace = milliseconds(1000);
// The rank that fails first is not always the one that exits first, so the others get a moment to say why.
constexpr Duration kPeerExitTimeout = milliseconds(500);
constexpr Duration kKillInterval = milliseconds(20);
// A process that frees hundreds of gigabytes takes many seconds to end, and is not stuck.
constexpr Duration kKillTimeout = std::chrono::minutes(1);
constexpr Duration kServerPollInterval = milliseconds(100);

}  // namespace

ProcessTree::ProcessTree() : child_signals_({SIGCHLD}) { os::adopt_orphans(); }

void ProcessTree::exclude(std::set<int> children) {
  excluded_ = std::move(children);
  excluded_.insert(stuck_.begin(), stuck_.end());
}

void ProcessTree::exclude_all_present() {
  excluded_ = os::has_children() ? os::own_children() : std::set<int>();
}

// A subreaper has a child, living or not yet reaped, for as long as it has any descendant.
bool ProcessTree::is_empty() const {
  return !os::has_children() || (!excluded_.empty() && std::ranges::includes(excluded_, os::own_children()));
}

const RankExit& LeaderExit::first() const {
  const auto failed = std::ranges::find_if(ranks, [](const RankExit& rank) { return rank.code != 0; });
  return failed == ranks.end() ? ranks.front() : *failed;
}

void ProcessTree::follow(std::span<const os::Spawned> leaders, const Limits& limits) {
  leaders_.clear();
  for (const os::Spawned& leader : leaders) leaders_.emplace(leader.pid, leaders_.size());
  has_signalled_ = false;
  launched_at_ = leaders.front().at;
  limits_ = limits;
  ending_ = false;
  timeout_at_ = limits.timeout ? launched_at_ + *limits.timeout : kNever;
  terminate_at_ = kill_at_ = give_up_at_ = kNever;
  exit_ = {};
}

void ProcessTree::end_leftovers(Duration grace) {
  limits_ = {};
  ending_ = true;
  timeout_at_ = give_up_at_ = kNever;
  plan_signals(kLeftoverWait, std::min(grace, kLeftoverGrace));
}

void ProcessTree::reap() {
  child_signals_.take();
  while (const auto child = os::reap(os::kAnyChild)) {
    if (const auto leader = leaders_.extract(child->pid)) {
      exit_.wall = os::now() - launched_at_;
      exit_.ranks.push_back({leader.mapped(), child->code, child->signal, !has_signalled_});
      if (child->code != 0 && (!leaders_.empty() || has_peers_) && !ending_) {
        begin_ending(KillReason::none, limits_.grace, kPeerExitTimeout);
      }
    }
    stuck_.erase(child->pid);
    if (excluded_.erase(child->pid) == 0) usage_.add(child->usage);
  }
}

void ProcessTree::begin_ending(KillReason reason, Duration grace, Duration wait_time) {
  exit_.killed = reason;
  ending_ = true;
  timeout_at_ = kNever;
  plan_signals(wait_time, grace);
}

void ProcessTree::plan_signals(Duration wait_time, Duration grace) {
  has_terminated_ = false;
  terminate_at_ = os::now() + wait_time;
  terminate_servers_at_ = terminate_at_ + grace * 3 / 4;
  kill_at_ = terminate_at_ + grace;
}

// FUSE servers are signalled last, because the other processes may need their file system to save.
void ProcessTree::terminate() {
  std::vector<os::Process> servers;
  std::vector<os::Process> others;
  for (const os::Process& process : os::descendants_of(os::own_pid(), excluded_)) {
    (os::serves_file_system(process) ? servers : others).push_back(process);
  }
  const auto send_sigterm = [this](const std::vector<os::Process>& processes) {
    for (const int signal : {SIGTERM, SIGCONT}) send_to(processes, signal);
  };
  if (!std::exchange(has_terminated_, true)) send_sigterm(others);
  const bool servers_wait = !servers.empty() && !others.empty() && os::now() < terminate_servers_at_;
  if (!servers_wait) send_sigterm(servers);
  terminate_at_ = servers_wait ? std::min(os::now() + kServerPollInterval, terminate_servers_at_) : kNever;
}

void ProcessTree::send_to(const std::vector<os::Process>& processes, int signal) {
  has_signalled_ = true;
  for (const os::Process& process : processes) os::send_signal(process, signal);
}

// SIGKILL stays pending, so such a process still ends if its call ever returns.
void ProcessTree::leave_stuck_behind() {
  const std::set<int> children = os::own_children();
  for (const os::Process& process : os::descendants_of(os::own_pid(), excluded_)) {
    newly_stuck_.push_back(process.pid);
    if (children.contains(process.pid)) stuck_.insert(process.pid);
  }
  excluded_.insert(stuck_.begin(), stuck_.end());
  if (!leaders_.empty()) exit_.wall = os::now() - launched_at_;
  for (const auto& [pid, rank] : std::exchange(leaders_, {})) {
    exit_.ranks.push_back({rank, std::nullopt, SIGKILL, false});
  }
}

bool ProcessTree::advance(const TerminationRequest& termination, Peers peers) {
  has_peers_ = peers == Peers::running;
  // A process that has ended its trial may exit at once, which is then no longer that trial's doing.
  if (const auto code =
          limits_.reused && !ending_ && !leaders_.empty() ? limits_.reused->take_exit_code() : std::nullopt) {
    leaders_.clear();
    exit_.wall = os::now() - launched_at_;
    exit_.ranks.push_back({0, code});
  } else {
    reap();
  }
  MemoryLimit* memory = limits_.memory;
  if (memory && (leaders_.empty() || os::now() >= memory->due()) && memory->is_exceeded(excluded_)) {
    begin_ending(exit_.killed == KillReason::none ? KillReason::memory : exit_.killed, Duration());
    limits_.memory = nullptr;
  }
  if (ending_ ? is_empty() : leaders_.empty() && !has_peers_) return true;
  if (os::now() >= give_up_at_) {
    leave_stuck_behind();
    return true;
  }

  if (!ending_ && peers == Peers::failed) begin_ending(KillReason::none, limits_.grace, kPeerExitTimeout);
  if (!ending_ && termination.reason != KillReason::none) begin_ending(termination.reason, limits_.grace);
  if (os::now() >= timeout_at_) begin_ending(KillReason::timeout, limits_.grace);
  if (termination.force || os::now() >= kill_at_) {
    // The kill is repeated, because a process may fork between the walk and the signal.
    send_to(os::descendants_of(os::own_pid(), excluded_), SIGKILL);
    terminate_at_ = kNever;
    kill_at_ = os::now() + kKillInterval;
    give_up_at_ = std::min(give_up_at_, os::now() + kKillTimeout);
  } else if (os::now() >= terminate_at_) {
    terminate();
  }
  return false;
}

Instant ProcessTree::due() const {
  return std::min({timeout_at_, terminate_at_, kill_at_, limits_.memory ? limits_.memory->due() : kNever});
}

void finish_phase(ProcessTree& tree, os::SignalQueue& signals, TerminationRequest& termination) {
  for (os::Poller poller(std::array{tree.fds()[0], signals.fd()}); !tree.advance(termination);) {
    poller.wait_until(tree.due());
    if (const auto signal = signals.take()) {
      termination = {KillReason::stop, termination.force || signal == kEndNow};
    }
  }
}

}  // namespace onward
