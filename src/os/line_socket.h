#pragma once

#include <optional>
#include <string>

#include "os/fd.h"

namespace onward::os {

// One end of a conversation in short lines with a process that may hang or die at any moment.
class LineSocket {
 public:
  LineSocket() = default;
  explicit LineSocket(Fd end) : end_(std::move(end)) {}

  void send(std::string_view line);
  // Nothing at the deadline, or once the other end is gone.
  std::optional<std::string> receive(Instant deadline);
  bool connected() const { return static_cast<bool>(end_); }

 private:
  Fd end_;
  std::string received_;
};

}  // namespace onward::os
