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

// "Cannot ACTION SUBJECT: " and the system's words for errno.
Error system_error(std::string_view action, std::string_view subject);
std::string error_text(int error_number);

// An owned file descriptor.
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

Fd open_to_append(const std::string& path);

// Moves it to another number, and puts /dev/null in its place.
Fd take_standard_input();

// False, with errno set, if not all of it was written.
bool write_all(int fd, std::string_view bytes);

// What can be read without waiting, from a descriptor that does not block.
std::string_view read_ready(int fd, std::span<char> buffer);

// Only the reading end does not block.
struct Pipe {
  Pipe();
  void enlarge() const;

  Fd reader;
  Fd writer;
};

std::pair<Fd, Fd> socket_pair();

// One end of a channel that carries no data: it only wakes the other end, and tells when that is gone.
class WakeupSocket {
 public:
  WakeupSocket() = default;
  explicit WakeupSocket(Fd end) : end_(std::move(end)) {}
  static std::pair<WakeupSocket, WakeupSocket> pair();

  void notify() const;
  bool answer();  // whether it rang or was hung up; after that, connected() is false
  bool connected() const { return static_cast<bool>(end_); }
  int fd() const { return end_.get(); }

 private:
  Fd end_;
};

// Waits until one of several descriptors is readable. Negative ones are passed over.
class Poller {
 public:
  explicit Poller(std::span<const int> fds);

  void wait_until(Instant deadline);
  bool ready(size_t index) const { return entries_[index].happened != 0; }

 private:
  struct Entry {  // laid out as pollfd
    int fd;
    short wanted;
    short happened;
  };
  std::vector<Entry> entries_;
};

}  // namespace onward::os
