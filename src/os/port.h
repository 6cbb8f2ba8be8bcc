#pragma once

#include <cstdint>

#include "os/fd.h"

namespace onward::os {

// A free TCP port that no other Onward worker on this host hands out, whichever run it serves.
class PortLease {
 public:
  // The same port as last time, as long as that is still free and no `other` is asked for.
  uint16_t free_port(bool other);

 private:
  uint16_t port_ = 0;
  Fd claim_;
};

}  // namespace onward::os
