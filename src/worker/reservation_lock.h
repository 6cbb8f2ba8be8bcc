#pragma once

#include "base/text.h"
#include "os/fd.h"

namespace onward {

// The lock that keeps a local worker's resources reserved from the other runs on its host; see
// backend/local/sharing_folder.h. The worker is given it as its standard output. Its trials inherit it, so
// the reservation lasts while any of their processes outlives both the worker and the coordinator.
class ReservationLock {
 public:
  // Returns this worker's lock, which is empty if its run reserves nothing.
  static ReservationLock of_local_worker();

  // Returns whether there is a lock, and the coordinator cannot end the reservation because it is suspended.
  bool is_held_for_suspended_run() const;

 private:
  os::Fd lock_;
};

// Returns the names of the local workers whose trials or hooks have started this process, the nearest first.
Strings enclosing_workers();

}  // namespace onward
