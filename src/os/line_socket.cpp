#include "os/line_socket.h"

#include <sys/socket.h>

#include <array>

#include "base/text.h"
#include "os/clock.h"

namespace onward::os {

void LineSocket::send(std::string_view line) {
  const std::string whole = std::string(line) + "\n";
  if (::send(end_.get(), whole.data(), whole.size(), MSG_NOSIGNAL) != static_cast<ssize_t>(whole.size())) {
    end_ = Fd();
  }
}

std::optional<std::string> LineSocket::receive(Instant deadline) {
  std::array<char, 4096> buffer{};
  while (!contains(received_, "\n")) {
    if (!end_ || now() >= deadline) return std::nullopt;
    Poller poller(std::array{end_.get()});
    poller.wait_until(deadline);
    if (!poller.ready(0)) continue;
    const std::string_view bytes = read_ready(end_.get(), buffer);
    received_ += bytes;
    if (bytes.empty()) end_ = Fd();
  }
  std::string line = received_.substr(0, received_.find('\n'));
  received_.erase(0, line.size() + 1);
  return line;
}

}  // namespace onward::os
