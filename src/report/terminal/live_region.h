#pragma once

#include <string>
#include <vector>

#include "os/terminal.h"

namespace onward {

enum class TextStyle { plain, dim, bold, good, warning, bad, active };

// A piece of a line in one style. Its text must be printable.
struct StyledText {
  std::string text;
  TextStyle text_style = TextStyle::plain;
};
using Line = std::vector<StyledText>;

// A block of lines at the bottom of a terminal that is redrawn in place, while other messages scroll above
// it. Nothing else may write to the terminal while it is drawn. It is not thread-safe.
class LiveRegion {
 public:
  explicit LiveRegion(os::Stream stream);

  // Returns whether the stream is a terminal that can move its cursor.
  static bool suits(os::Stream stream);
  size_t width() const;
  size_t height() const;

  // Replaces the region with `lines`. It first prints `messages`, which must be whole lines, above it.
  void draw(std::string_view messages, const std::vector<Line>& lines);
  // Prints `lines` for the last time, and leaves them on the screen.
  void leave(const std::vector<Line>& lines);

 private:
  std::string text_of(const std::vector<Line>& lines) const;
  void write(const std::string& text) const;

  os::Stream stream_;
  bool has_colour_;
  std::string drawn_;
  std::optional<os::TerminalHold> hold_;  // while anything is drawn
};

}  // namespace onward
