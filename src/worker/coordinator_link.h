#pragma once

#include <array>

#include "formats/column_roles.h"
#include "os/fd.h"
#include "os/signals.h"
#include "slurm/allocation.h"
#include "worker/worker.h"

namespace onward {

// Keeps a real worker in touch with its coordinator, and with whoever sends it signals.
class CoordinatorLink {
 public:
  enum class Role {
    local,     // it has a doorbell, and leaves when that is hung up
    pilot,     // it polls, and outlasts its coordinator
    follower,  // it polls, and leaves signals to the trial's first node
  };

  CoordinatorLink(Worker& worker, Role role, os::WakeupSocket wakeup = {});

  // Call handle_input() when one of these is readable, or at due().
  std::array<int, 2> fds() const { return {wakeup_.fd(), signals_.fd()}; }
  Instant due() const { return due_; }

  // Keeps a pilot's lease in step with its job.
  void follow(AllocationClock& clock) { clock_ = &clock; }
  void handle_input();
  // Waits for something to attend to, until `deadline` at the latest.
  void wait_until(Instant deadline);
  // Rings if the coordinator should look at the reports.
  void notify();

  Worker& worker() { return worker_; }
  // Slurm sends SIGCONT just before it ends a job.
  bool was_forewarned(Instant now) const { return now < forewarned_until_; }

 private:
  void take_signals(Instant now);
  void check_clock(Instant now);
  Duration until_next_look(Instant now) const;

  Worker& worker_;
  Role role_;
  os::WakeupSocket wakeup_;
  os::SignalQueue signals_;
  Instant due_{};
  Instant last_notified_{};
  Instant last_news_;
  Instant forewarned_until_{};
  AllocationClock* clock_ = nullptr;
  Instant next_check_{};
};

}  // namespace onward
