#pragma once

#include <optional>
#include <string>

#include "os/fd.h"

namespace onward::os {

// Moves the rest of a command into a background process, but only once it is past the errors that its user
// should see. Until then the foreground process waits, and the two share the terminal. Use it before any
// other thread is started.
class BackgroundFork {
 public:
  // Forks. The background process gets nothing, at once. The foreground process waits until the other calls
  // complete() or exits, and gets the code to exit with.
  std::optional<int> fork_and_wait();

  // Lets the foreground process exit with 0, and sends all further output to `log_path`.
  void complete(const std::string& log_path);

 private:
  WakeupSocket foreground_;
};

}  // namespace onward::os
