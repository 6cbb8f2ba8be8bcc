#pragma once

#include <initializer_list>
#include <optional>
#include <string>

#include "os/fd.h"

namespace onward::os {

// Blocks the given signals, and delivers them through a descriptor that can be polled. They stay blocked
// after it is destroyed. Create it before any other thread, so that every thread blocks them.
class SignalQueue {
 public:
  explicit SignalQueue(std::initializer_list<int> signals);

  // Returns the next pending signal, without waiting.
  std::optional<int> take();
  int fd() const { return fd_.get(); }

 private:
  Fd fd_;
};

// Makes a closed pipe or a file size limit an error from write(), not the end of the process.
void survive_failed_writes();

// Undoes an inherited "ignore" for SIGCHLD, under which the kernel discards every child's exit status.
void keep_exit_statuses();

// Resets every signal to its default action, so that children start alike even if nohup started Onward.
void reset_ignored_signals();

// Returns a name such as "SIGKILL".
std::string signal_name(int signal);

}  // namespace onward::os
