#pragma once

#include <string>
#include <vector>

#include "os/terminal.h"

namespace onward {

enum class TextStyle { plain, dim, bold, good, warning, bad, active };

// Its text must be printable.
struct StyledText {
  std::string text;
  TextStyle text_style = TextStyle::plain;
};
using Line = std::vector<StyledText>;

// Lines at the foot of a terminal that are redrawn in place.
class LiveRegion {
 public:
  explicit LiveRegion(os::Stream stream);

  // A terminal that can move its cursor.
  static bool suits(os::Stream stream);
  size_t width() const;
  size_t height() const;

  // `news` is whole lines, which scroll away above the region.
  void draw(std::string_view news, const std::vector<Line>& lines);
  // Ends the region, with these as its last lines.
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
