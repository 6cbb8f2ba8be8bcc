#pragma once

#include <functional>
#include <string>

#include "base/units.h"
#include "os/file_system.h"

namespace onward {

constexpr uint64_t kMaxReadLineBytes = 16 * kMiB;

struct FileLine {
  std::string_view text;  // empty if it is too long
  uint64_t number = 0;
  bool is_too_long = false;
  bool is_unfinished = false;  // the last, with no line break
};

// Reads a file that a trial wrote, of any size, in bounded memory. Returns its length, if it exists.
std::optional<uint64_t> for_each_line(os::FileSystem& files, const std::string& path,
                                      const std::function<void(const FileLine&)>& visit);

// The same for output that was meant for a terminal: whole lines, many at a time, with no colours, and each
// redraw of a progress bar as a line.
void for_each_plain_block(os::FileSystem& files, const std::string& path,
                          const std::function<void(std::string_view)>& visit);

}  // namespace onward
