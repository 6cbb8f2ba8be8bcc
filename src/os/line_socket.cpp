#include "os/line_socket.h"

#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "base/text.h"
#include "os/clock.h"

namespace onward::os {

void LineSocket::send(std::string_view line, const std::vector<int>& descriptors) {
  std::string whole = std::string(line) + "\n";
  iovec bytes{whole.data(), whole.size()};
  msghdr message{.msg_iov = &bytes, .msg_iovlen = 1};
  const size_t length = descriptors.size() * sizeof(int);
  std::vector<char> control(CMSG_SPACE(length));
  if (length > 0) {
    message.msg_control = control.data();
    message.msg_controllen = control.size();
    cmsghdr* header = CMSG_FIRSTHDR(&message);
    header->cmsg_len = CMSG_LEN(length);
    header->cmsg_level = SOL_SOCKET;
    header->cmsg_type = SCM_RIGHTS;
    std::memcpy(CMSG_DATA(header), descriptors.data(), length);
  }
  if (sendmsg(end_.get(), &message, MSG_NOSIGNAL) != static_cast<ssize_t>(whole.size())) end_ = Fd();
}

void LineSocket::finish_sending() { shutdown(end_.get(), SHUT_WR); }

std::optional<std::string> LineSocket::try_receive() {
  std::array<char, 4096> buffer;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  while (!contains(received_, "\n")) {
    const ssize_t length = end_ ? recv(end_.get(), buffer.data(), buffer.size(), MSG_DONTWAIT) : 0;
    if (length == 0 || (length < 0 && errno != EAGAIN && errno != EINTR)) end_ = Fd();
    if (length <= 0) return std::nullopt;
    received_.append(buffer.data(), length);
  }
  std::string line = received_.substr(0, received_.find('\n'));
  received_.erase(0, line.size() + 1);
  return line;
}

std::optional<std::string> LineSocket::receive(Instant deadline) {
  while (true) {
    if (auto line = try_receive()) return line;
    if (!end_ || now() >= deadline) return std::nullopt;
    Poller(std::array{end_.get()}).wait_until(deadline);
  }
}

}  // namespace onward::os
