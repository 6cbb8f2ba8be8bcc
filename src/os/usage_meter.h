#pragma once

#include "os/fd.h"
#include "os/spawn.h"

namespace onward::os {

// Measures what a living process uses from one moment to the next. One thread at a time may use it.
class UsageMeter {
 public:
  explicit UsageMeter(int pid);

  // Returns the CPU time and the peak memory since the last call. The time is in whole ticks of the kernel,
  // and includes the children that the process has reaped.
  Usage take();
  // Returns the CPU time that take() has returned in all.
  const Usage& total() const { return total_; }

 private:
  Fd stat_;
  Fd status_;
  Fd clear_refs_;
  Usage total_;
};

}  // namespace onward::os
