#include "report/terminal/live_region.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/unicode.h"
#include "os/environment.h"

namespace onward {
namespace {

constexpr std::string_view kEraseBelow = "\x1b[J";
constexpr std::string_view kEraseRestOfLine = "\x1b[K";
constexpr std::array kStyleCodes{0, 2, 1, 32, 33, 31, 36};

}  // namespace

LiveRegion::LiveRegion(os::Stream stream)
    : stream_(stream), has_colour_(os::variable("NO_COLOR").value_or("").empty()) {}

bool LiveRegion::suits(os::Stream stream) {
  return os::is_terminal(stream) && os::variable("TERM") != "dumb";
}

// The last column and row are left unused, since terminals differ on whether their last cell wraps or
// scrolls.
size_t LiveRegion::width() const { return std::max<size_t>(os::terminal_width(stream_).value_or(80), 2) - 1; }
size_t LiveRegion::height() const {
  return std::max<size_t>(os::terminal_height(stream_).value_or(24), 2) - 1;
}

void LiveRegion::write(const std::string& text) const {
  stream_ == os::Stream::out ? os::write_out(text) : os::write_err(text);
}

std::string LiveRegion::text_of(const std::vector<Line>& lines) const {
  std::string text;
  for (const Line& line : std::span(lines).first(std::min(lines.size(), height()))) {
    size_t room = width();
    for (const auto& [whole, text_style] : line) {
      if (room == 0) break;
      const std::string fitting = shortened(whole, room);
      room = fitting == whole ? room - display_width(fitting) : 0;
      text += has_colour_ && text_style != TextStyle::plain
                  ? fmt::format("\x1b[{}m{}\x1b[m", kStyleCodes[static_cast<size_t>(text_style)], fitting)
                  : fitting;
    }
    text.append(kEraseRestOfLine).append("\n");
  }
  return text;
}

// Between frames the cursor rests at the region's top. From the bottom, the distance back up would be unknown
// after a resize had rewrapped the lines.
void LiveRegion::draw(std::string_view messages, const std::vector<Line>& lines) {
  if (os::is_in_background(stream_)) {
    drawn_.clear();
    return write(std::string(messages));
  }
  std::string text = hold_ && os::TerminalHold::is_asked_to_suspend() ? "" : text_of(lines);
  if (messages.empty() && text == drawn_) return;
  if (!text.empty() && !hold_) hold_.emplace(stream_);
  const auto rows = std::ranges::count(text, '\n');
  const std::string above =
      messages.empty() ? "" : fmt::format("{}{}", drawn_.empty() ? "" : kEraseBelow, messages);
  write(text.empty() && drawn_.empty() ? above
                                       : fmt::format("\r{}{}{}{}", above, text, kEraseBelow,
                                                     rows > 0 ? fmt::format("\x1b[{}A", rows) : ""));
  drawn_ = std::move(text);
  if (drawn_.empty()) hold_.reset();
}

void LiveRegion::leave(const std::vector<Line>& lines) {
  write(fmt::format("\r{}{}", kEraseBelow, text_of(lines)));
  drawn_.clear();
  hold_.reset();
}

}  // namespace onward
