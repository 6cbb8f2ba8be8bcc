#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace onward::os {

// One of the three standard streams.
enum class Stream { in = 0, out = 1, err = 2 };

bool is_terminal(Stream stream);
// Returns whether the stream's other end has gone, as when the reader of a pipe has exited.
bool is_broken(Stream stream);
std::optional<size_t> terminal_width(Stream stream);
std::optional<size_t> terminal_height(Stream stream);
// Returns whether this process is a background job of the stream's terminal, as after Ctrl-Z and bg.
bool is_in_background(Stream stream);

// Writes to standard output. Throws if that fails, unless the reader has closed the pipe.
void write_out(std::string_view bytes);
// Writes to standard error, and ignores a failure, since there is nowhere left to report it.
void write_err(std::string_view bytes);

// Reads standard input to its end, or until it has `most` bytes.
std::string read_input(size_t most);
// Reads one line from standard input, without its line break.
std::string read_line();

// Protects a live display on a terminal. While it exists, typed keys are not echoed, and Ctrl-Z is deferred
// until it is destroyed. Create and destroy it on the same thread.
class TerminalHold {
 public:
  explicit TerminalHold(Stream stream);
  TerminalHold(const TerminalHold&) = delete;
  TerminalHold& operator=(const TerminalHold&) = delete;
  ~TerminalHold();

  // Returns whether a Ctrl-Z is pending. The owner should then tidy the display and destroy this object.
  static bool is_asked_to_suspend();

 private:
  Stream stream_;
  bool had_echo_;
};

}  // namespace onward::os
