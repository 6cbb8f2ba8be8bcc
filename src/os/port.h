#pragma once

#include <cstdint>

#include "os/fd.h"

namespace onward::os {

// Reserves a free TCP port for a worker's trials. While this object lasts, no other Onward worker on the host
// hands out the same port, whichever run it serves. Other programs may still take it. One thread may use it
// at a time.
class PortLease {
 public:
  // Returns the same port as last time, unless that is now in use or `other` is true. Throws if none is free.
  uint16_t free_port(bool other);

 private:
  uint16_t port_ = 0;
  Fd claim_;
};

// Takes a host-wide lock on a port that a spec has chosen for its service. The result is empty if another
// service holds it. A PortLease never does, since it may last as long as a run.
Fd claim_fixed_port(uint16_t port);

// Returns whether some program of this host listens on the port, at the loopback address of IPv4 or IPv6.
bool accepts_connections(uint16_t port);

}  // namespace onward::os
