#pragma once

#include <initializer_list>
#include <optional>
#include <string>

#include "os/fd.h"

namespace onward::os {

// Takes the given signals as events to read instead of as interruptions. It lasts for the process's life,
// and must be made before any thread is.
class SignalQueue {
 public:
  explicit SignalQueue(std::initializer_list<int> signals);

  std::optional<int> take();
  int fd() const { return fd_.get(); }

 private:
  Fd fd_;
};

// Makes a closed pipe or a file size limit an error from write(), not the end of the process.
void survive_failed_writes();

// Undoes an inherited "ignore" for SIGCHLD, under which the kernel discards every child's exit status.
void keep_exit_statuses();

// Undoes what nohup and its like arranged, so that children start alike however Onward was started.
void reset_ignored_signals();

// "SIGKILL"
std::string signal_name(int signal);

}  // namespace onward::os
