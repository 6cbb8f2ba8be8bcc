#pragma once

#include <string>
#include <string_view>

namespace onward {

// One line as a terminal would have shown it: no colours, valid UTF-8, and of a length fit to keep.
std::string tidy_line(std::string_view line);

// The line near the end of a log that best says what went wrong: the last that reads like an error, or else
// the last of all.
std::string telling_line(std::string_view log_tail);

}  // namespace onward
