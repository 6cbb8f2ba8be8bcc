#pragma once

#include <array>

#include "os/fd.h"
#include "os/signals.h"
#include "slurm/allocation.h"
#include "worker/worker.h"

namespace onward {

// Connects a Worker to the outside world. It reads the coordinator's orders when they are due, turns signals
// into a shutdown, and wakes the coordinator when there are reports to read.
//
// A process may have only one, because it takes over the process's signals. Only the main thread may call it.
class CoordinatorLink {
 public:
  enum class Role {
    local,     // It is woken through a socket, and leaves when the coordinator closes that.
    pilot,     // It is a cluster's job. It polls for orders, and outlives its coordinator.
    slot,      // It is a pilot in a shared job, which it notifies while busy. It leaves when that hangs up.
    follower,  // It is a further node of a trial. It polls, and only reports the signals to shut down.
  };

  // `worker` must outlive the link. Only a local worker and a slot have a `wakeup` socket.
  CoordinatorLink(Worker& worker, Role role, os::WakeupSocket wakeup = {});

  // Call handle_input() when one of fds() is readable, or when due() has come.
  std::array<int, 2> fds() const { return {wakeup_.fd(), signals_.fd()}; }
  Instant due() const { return due_; }

  // Keeps a pilot's time limit in step with that of its Slurm job. `clock` must outlive the link.
  void set_job_clock(AllocationClock& clock) { clock_ = &clock; }
  // Handles pending signals and orders, and lets the worker send its heartbeat. It throws disk errors only
  // while no attempt is running.
  void handle_input();
  // Blocks until handle_input() has something to do, or until `deadline`.
  void wait_until(Instant deadline);
  // Wakes the coordinator if a report is urgent, or if it has not been woken in the last 25 ms.
  void notify();

  Worker& worker() { return worker_; }
  // Returns whether a SIGCONT came in the last second. Slurm sends one just before it ends a job.
  bool expects_shutdown(Instant now) const { return now < expects_shutdown_until_; }
  // Returns whether a signal to shut down has come.
  bool was_signalled() const { return was_signalled_; }

 private:
  void take_signals(Instant now);
  void check_clock(Instant now);
  Duration until_next_poll(Instant now) const;

  Worker& worker_;
  Role role_;
  os::WakeupSocket wakeup_;
  os::SignalQueue signals_;
  Instant due_{};
  Instant last_notified_{};
  Instant last_activity_;  // when an order last came, or the coordinator was last woken
  Instant expects_shutdown_until_{};
  bool was_signalled_ = false;
  AllocationClock* clock_ = nullptr;
  Instant next_check_{};  // the earliest time to ask Slurm for the time limit again
};

}  // namespace onward
