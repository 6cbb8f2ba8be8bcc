#pragma once

#include <optional>
#include <string>

#include "os/fd.h"

namespace onward::os {

// Exchanges short lines of text over a socket with a process that may hang or die at any moment. One thread
// may use it at a time.
class LineSocket {
 public:
  LineSocket() = default;
  explicit LineSocket(Fd end) : end_(std::move(end)) {}

  // Sends the line with a line break after it. If that fails, connected() becomes false.
  void send(std::string_view line);
  // Waits for the next line. Returns nothing at the deadline, or once the other end has closed.
  std::optional<std::string> receive(Instant deadline);
  bool connected() const { return static_cast<bool>(end_); }

 private:
  Fd end_;
  std::string received_;
};

}  // namespace onward::os
