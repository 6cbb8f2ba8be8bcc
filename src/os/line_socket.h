#pragma once

#include <optional>
#include <string>
#include <vector>

#include "os/fd.h"

namespace onward::os {

// Exchanges short lines of text over a socket with a process that may hang or die at any moment. One thread
// may use it at a time.
class LineSocket {
 public:
  LineSocket() = default;
  explicit LineSocket(Fd end) : end_(std::move(end)) {}

  // Sends the line with a line break after it. If that fails, connected() becomes false.
  // The other process gets copies of `descriptors` with it.
  void send(std::string_view line, const std::vector<int>& descriptors = {});
  // Waits for the next line. Returns nothing at the deadline, or once the other end has closed.
  std::optional<std::string> receive(Instant deadline);
  // Tells the other process that no more lines will come.
  void finish_sending();
  // Returns the next line if it has arrived, and never waits.
  std::optional<std::string> try_receive();
  int fd() const { return end_.get(); }
  bool connected() const { return static_cast<bool>(end_); }

 private:
  Fd end_;
  std::string received_;
};

}  // namespace onward::os
