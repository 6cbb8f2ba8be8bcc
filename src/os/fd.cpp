#include "os/fd.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>

#include "os/clock.h"
#include "os/limits.h"

namespace onward::os {

std::string error_text(int error_number) { return std::generic_category().message(error_number); }

Error system_error(std::string_view action, std::string_view subject) {
  const int cause = errno;
  return {
      ExitCode::cannot_go_on,
      fmt::format("cannot {} {}: {}.{}", action, subject, error_text(cause), describe_limits_behind(cause)),
      cause};
}

Fd::~Fd() {
  if (number_ >= 0) close(number_);
}

Fd open_to_append(const std::string& path) {
  Fd file(open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
  if (!file) throw system_error("create", path);
  return file;
}

Fd open_to_read(const std::string& path) {
  Fd file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) throw system_error("read", path);
  return file;
}

Fd take_standard_input() {
  Fd taken(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
  const Fd nothing(open("/dev/null", O_RDONLY | O_CLOEXEC));
  dup2(nothing.get(), STDIN_FILENO);
  return taken;
}

bool write_all(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(fd, bytes.data(), bytes.size());
    if (written >= 0) {
      bytes.remove_prefix(written);
    } else if (errno == EAGAIN) {  // a terminal that another program left non-blocking
      pollfd writable{fd, POLLOUT, 0};
      poll(&writable, 1, -1);
    } else if (errno != EINTR) {
      return false;
    }
  }
  return true;
}

std::string_view read_ready(int fd, std::span<char> buffer) {
  const ssize_t size = read(fd, buffer.data(), buffer.size());
  return {buffer.data(), size > 0 ? static_cast<size_t>(size) : 0};
}

Pipe::Pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw system_error("create", "a pipe");
  reader = Fd(ends[0]);
  writer = Fd(ends[1]);
  fcntl(reader.get(), F_SETFL, O_NONBLOCK);
}

void Pipe::enlarge() const { fcntl(reader.get(), F_SETPIPE_SZ, static_cast<int>(kMiB)); }

size_t unread_bytes(int fd) {
  int bytes = 0;
  return ioctl(fd, FIONREAD, &bytes) == 0 ? bytes : 0;
}

std::pair<Fd, Fd> socket_pair() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw system_error("create", "a socket");
  }
  return {Fd(ends[0]), Fd(ends[1])};
}

std::pair<WakeupSocket, WakeupSocket> WakeupSocket::pair() {
  auto [one, other] = socket_pair();
  return {WakeupSocket(std::move(one)), WakeupSocket(std::move(other))};
}

void WakeupSocket::notify() const {
  if (end_) send(end_.get(), "!", 1, MSG_DONTWAIT | MSG_NOSIGNAL);
}

bool WakeupSocket::answer() {
  if (!end_) return false;
  std::array<char, 256> bytes{};
  const ssize_t size = recv(end_.get(), bytes.data(), bytes.size(), MSG_DONTWAIT);
  if (size < 0 && (errno == EAGAIN || errno == EINTR)) return false;
  if (size <= 0) end_ = Fd();
  return true;
}

Poller::Poller(std::span<const int> fds) {
  static_assert(sizeof(Entry) == sizeof(pollfd));
  entries_.reserve(fds.size());
  for (const int fd : fds) entries_.push_back({fd, POLLIN, 0});
}

void Poller::wait_until(Instant deadline) {
  timespec limit{};
  if (deadline != kNever) {
    const int64_t micros = std::max<int64_t>(0, (deadline - now()).count());
    limit = {micros / 1'000'000, micros % 1'000'000 * 1000};
  }
  auto* entries = reinterpret_cast<pollfd*>(entries_.data());
  if (ppoll(entries, entries_.size(), deadline == kNever ? nullptr : &limit, nullptr) < 0 && errno != EINTR) {
    throw system_error("wait for", "events");
  }
}

}  // namespace onward::os
