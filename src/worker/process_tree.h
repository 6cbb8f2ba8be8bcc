#pragma once

#include <optional>
#include <utility>

#include "core/facts.h"
#include "os/signals.h"
#include "os/spawn.h"
#include "worker/worker.h"

namespace onward {

struct Limits {
  std::optional<Duration> timeout;
  Duration grace{};
};

struct LeaderExit {
  Duration wall{};
  std::optional<int> code;
  std::optional<int> signal;
  KillReason killed = KillReason::none;
};

// Every descendant of this process, and the limits on them. It never waits, and never touches the run's disk.
class ProcessTree {
 public:
  ProcessTree();

  // Each of these two starts a phase. Call advance() until it is over.
  void follow(const os::Spawned& leader, const Limits& limits);
  void sweep(Duration grace);

  // Whether the phase is over: the leader has exited by itself, or else the whole tree is gone.
  bool advance(const Urge& urge);
  // advance() is needed again when this is readable, or at due().
  int fd() const { return child_signals_.fd(); }
  Instant due() const;

  const LeaderExit& exit() const { return exit_; }
  // Of all that was reaped since the last call.
  os::Usage take_usage() { return std::exchange(usage_, {}); }

 private:
  void reap();
  void begin_ending(KillReason reason, Instant now);

  os::SignalQueue child_signals_;
  int leader_ = 0;
  Instant launched_at_{};
  Duration grace_{};
  bool ending_ = false;
  Instant timeout_at_ = kNever;
  Instant terminate_at_ = kNever;
  Instant kill_at_ = kNever;
  LeaderExit exit_;
  os::Usage usage_;
};

}  // namespace onward
