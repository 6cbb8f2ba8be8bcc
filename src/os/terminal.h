#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace onward::os {

enum class Stream { in = 0, out = 1, err = 2 };

bool is_terminal(Stream stream);
bool is_broken(Stream stream);  // as a pipe is whose reader has gone
std::optional<size_t> terminal_width(Stream stream);
std::optional<size_t> terminal_height(Stream stream);
bool is_in_background(Stream stream);  // as after Ctrl-Z and bg

// A failure to write data is an error; one to write a message is not, since nobody could be told.
void write_out(std::string_view bytes);
void write_err(std::string_view bytes);

std::string read_line();

// While it lasts, what is typed is not shown, and Ctrl-Z waits to be asked for. It takes effect when it ends.
class TerminalHold {
 public:
  explicit TerminalHold(Stream stream);
  TerminalHold(const TerminalHold&) = delete;
  TerminalHold& operator=(const TerminalHold&) = delete;
  ~TerminalHold();

  static bool is_asked_to_suspend();

 private:
  Stream stream_;
  bool had_echo_;
};

}  // namespace onward::os
