#pragma once

#include <array>

#include "os/fd.h"
#include "os/signals.h"
#include "worker/worker.h"

namespace onward {

// Keeps a real worker in touch with its coordinator, through the doorbell while that one lives and by
// polling after that, and with whoever sends it signals.
class Contact {
 public:
  Contact(Worker& worker, os::Doorbell doorbell);

  // Call attend() when one of these is readable, or at due().
  std::array<int, 2> fds() const { return {doorbell_.fd(), signals_.fd()}; }
  Instant due() const { return due_; }

  void attend();
  // Waits for something to attend to, until `deadline` at the latest.
  void wait_until(Instant deadline);
  // Rings if the coordinator should look at the reports.
  void ring();

  Worker& worker() { return worker_; }

 private:
  Worker& worker_;
  os::Doorbell doorbell_;
  os::SignalQueue signals_;
  Instant due_{};
  Instant last_ring_{};
};

}  // namespace onward
