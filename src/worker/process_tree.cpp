#include "worker/process_tree.h"

#include <algorithm>
#include <csignal>

#include "os/clock.h"
#include "os/processes.h"

namespace onward {
namespace {

using std::chrono::milliseconds;

// What a trial leaves behind gets a moment to finish by itself, as the far end of `> >(gzip)` needs,
// and then only a short grace, since the slot waits for it.
constexpr Duration kLeftoverPatience = milliseconds(200);
constexpr Duration kLeftoverGrace = milliseconds(1000);
constexpr Duration kBetweenKills = milliseconds(20);

void signal_descendants(std::initializer_list<int> signals) {
  for (const os::Process& process : os::descendants_of(os::own_pid())) {
    for (const int signal : signals) os::send_signal(process, signal);
  }
}

}  // namespace

ProcessTree::ProcessTree() : child_signals_({SIGCHLD}) { os::adopt_orphans(); }

void ProcessTree::follow(const os::Spawned& leader, const Limits& limits) {
  leader_ = leader.pid;
  launched_at_ = leader.at;
  grace_ = limits.grace;
  ending_ = false;
  timeout_at_ = limits.timeout ? launched_at_ + *limits.timeout : kNever;
  terminate_at_ = kill_at_ = kNever;
  exit_ = {};
}

void ProcessTree::sweep(Duration grace) {
  ending_ = true;
  timeout_at_ = kNever;
  terminate_at_ = os::now() + kLeftoverPatience;
  kill_at_ = terminate_at_ + std::min(grace, kLeftoverGrace);
}

void ProcessTree::reap() {
  child_signals_.take();
  while (const auto child = os::reap(os::kAnyChild)) {
    if (child->pid == leader_) {
      exit_ = {os::now() - launched_at_, child->code, child->signal, exit_.killed};
      leader_ = 0;
    }
    usage_.add(child->usage);
  }
}

void ProcessTree::begin_ending(KillReason reason, Instant now) {
  exit_.killed = reason;
  ending_ = true;
  timeout_at_ = kNever;
  terminate_at_ = now;
  kill_at_ = now + grace_;
}

bool ProcessTree::advance(const Urge& urge) {
  reap();
  // As the subreaper we have a child for as long as we have any descendant.
  if (ending_ ? !os::has_children() : leader_ == 0) return true;

  const Instant now = os::now();
  if (!ending_ && urge.reason != KillReason::none) begin_ending(urge.reason, now);
  if (now >= timeout_at_) begin_ending(KillReason::timeout, now);
  if (urge.force || now >= kill_at_) {
    // Again and again, because one may fork between the walk and the signal.
    signal_descendants({SIGKILL});
    terminate_at_ = kNever;
    kill_at_ = now + kBetweenKills;
  } else if (now >= terminate_at_) {
    signal_descendants({SIGTERM, SIGCONT});
    terminate_at_ = kNever;
  }
  return false;
}

Instant ProcessTree::due() const { return std::min({timeout_at_, terminate_at_, kill_at_}); }

}  // namespace onward
