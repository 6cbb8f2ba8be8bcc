#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/units.h"

namespace onward::os {

// Returns an Error that says "cannot ACTION SUBJECT: " and describes the present errno.
Error system_error(std::string_view action, std::string_view subject);
std::string error_text(int error_number);

// Owns a file descriptor, and closes it when destroyed. It may be empty. It does no locking.
class Fd {
 public:
  Fd() = default;
  explicit Fd(int number) : number_(number) {}
  Fd(Fd&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Fd& operator=(Fd&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Fd();

  int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }

 private:
  int number_ = -1;
};

// Opens a file for appending, and creates it if need be. Throws if that fails.
Fd open_to_append(const std::string& path);
// Opens a file for reading. Throws if that fails.
Fd open_to_read(const std::string& path);

// Returns standard input under another descriptor, and puts /dev/null in its place.
Fd take_standard_input();

// Writes all the bytes, waiting if it must. Returns false, with errno set, if it cannot.
bool write_all(int fd, std::string_view bytes);

// Reads once into `buffer`, and returns what it got. The result is empty at the end of the file, on an error,
// or if a non-blocking descriptor has nothing.
std::string_view read_ready(int fd, std::span<char> buffer);

// Returns how many bytes wait to be read from a pipe or a socket.
size_t unread_bytes(int fd);

// The two ends of a new pipe. The reader is non-blocking, and the writer blocks.
struct Pipe {
  Pipe();
  // Asks the kernel for a 1 MiB buffer, and ignores a refusal.
  void enlarge() const;

  Fd reader;
  Fd writer;
};

// Returns the two ends of a new Unix stream socket.
std::pair<Fd, Fd> socket_pair();

// One end of a channel that carries no data. A process uses it to wake the process at the other end from a
// poll, and to learn when that process has gone. One thread may use it at a time.
class WakeupSocket {
 public:
  WakeupSocket() = default;
  explicit WakeupSocket(Fd end) : end_(std::move(end)) {}
  static std::pair<WakeupSocket, WakeupSocket> pair();

  // Makes the other end readable. It never blocks.
  void notify() const;
  // Consumes pending notifications, without blocking. Returns true if there were any, or if the other end has
  // just closed. In the second case, connected() is false from then on.
  bool answer();
  bool connected() const { return static_cast<bool>(end_); }
  int fd() const { return end_.get(); }

 private:
  Fd end_;
};

// Waits until one of several descriptors is readable or closed. It ignores negative ones, and owns none. One
// thread may use it at a time.
class Poller {
 public:
  explicit Poller(std::span<const int> fds);

  // Blocks until a descriptor is ready, the deadline passes, or a signal arrives.
  void wait_until(Instant deadline);
  // Returns whether the last wait found the descriptor at this position ready.
  bool ready(size_t index) const { return entries_[index].revents != 0; }

 private:
  // This has the layout of pollfd, so that <poll.h> stays out of this header.
  struct Entry {
    int fd;
    short events;
    short revents;
  };
  std::vector<Entry> entries_;
};

}  // namespace onward::os
