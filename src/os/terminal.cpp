#include "os/terminal.h"

#include <poll.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>

#include "os/fd.h"

namespace onward::os {
namespace {

std::optional<size_t> window_size(Stream stream, unsigned short winsize::*extent) {
  winsize size{};
  if (ioctl(static_cast<int>(stream), TIOCGWINSZ, &size) != 0 || size.*extent == 0) return std::nullopt;
  return size.*extent;
}

// Returns whether the terminal echoed before.
bool set_echo(Stream stream, bool echoes) {
  termios modes{};
  if (is_in_background(stream) || tcgetattr(static_cast<int>(stream), &modes) != 0) return false;
  const bool did = (modes.c_lflag & ECHO) != 0;
  modes.c_lflag = echoes ? modes.c_lflag | ECHO : modes.c_lflag & ~ECHO;
  tcsetattr(static_cast<int>(stream), TCSANOW, &modes);
  return did;
}

void mask_suspension(int how) {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, SIGTSTP);
  pthread_sigmask(how, &set, nullptr);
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

std::string read_input(size_t most) {
  std::string bytes;
  std::array<char, 65536> buffer{};
  while (bytes.size() < most) {
    const std::string_view piece = read_ready(STDIN_FILENO, buffer);
    if (piece.empty()) break;
    bytes += piece;
  }
  return bytes;
}

std::string read_line() {
  std::string line;
  for (char c = 0; read(STDIN_FILENO, &c, 1) == 1 && c != '\n';) line += c;
  return line;
}

TerminalHold::TerminalHold(Stream stream) : stream_(stream), had_echo_(set_echo(stream, false)) {
  mask_suspension(SIG_BLOCK);
}

TerminalHold::~TerminalHold() {
  if (had_echo_) set_echo(stream_, true);
  mask_suspension(SIG_UNBLOCK);
}

bool TerminalHold::is_asked_to_suspend() {
  sigset_t pending;
  return sigpending(&pending) == 0 && sigismember(&pending, SIGTSTP) == 1;
}

}  // namespace onward::os
