#include "os/terminal.h"

#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cerrno>

#include "os/fd.h"

namespace onward::os {
namespace {

std::optional<size_t> window_size(Stream stream, unsigned short winsize::*extent) {
  winsize size{};
  if (ioctl(static_cast<int>(stream), TIOCGWINSZ, &size) != 0 || size.*extent == 0) return std::nullopt;
  return size.*extent;
}

}  // namespace

bool is_terminal(Stream stream) { return isatty(static_cast<int>(stream)) == 1; }

bool is_broken(Stream stream) {
  pollfd entry{static_cast<int>(stream), 0, 0};
  return poll(&entry, 1, 0) > 0;
}

std::optional<size_t> terminal_width(Stream stream) { return window_size(stream, &winsize::ws_col); }

std::optional<size_t> terminal_height(Stream stream) { return window_size(stream, &winsize::ws_row); }

bool is_in_background(Stream stream) {
  const pid_t foreground = tcgetpgrp(static_cast<int>(stream));
  return foreground > 0 && foreground != getpgrp();
}

void write_out(std::string_view bytes) {
  if (!write_all(STDOUT_FILENO, bytes) && errno != EPIPE) throw system_error("write", "the output");
}

void write_err(std::string_view bytes) { write_all(STDERR_FILENO, bytes); }

std::string read_line() {
  std::string line;
  for (char c = 0; read(STDIN_FILENO, &c, 1) == 1 && c != '\n';) line += c;
  return line;
}

}  // namespace onward::os
