#pragma once

#include <optional>
#include <string>

#include "os/fd.h"

namespace onward::os {

// Moves the rest of a command into the background, but only once it is past the errors that its user
// should see: until then the foreground process waits, and the two share the terminal.
class BackgroundFork {
 public:
  // In the foreground, returns the code to exit with. In the background, returns nothing.
  std::optional<int> fork_and_wait();

  // Lets the foreground process exit with 0, and sends all further output to `log_path`.
  void complete(const std::string& log_path);

 private:
  WakeupSocket foreground_;
};

}  // namespace onward::os
