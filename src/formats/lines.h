#pragma once

#include <functional>
#include <string>

#include "base/units.h"
#include "os/file_system.h"

namespace onward {

constexpr uint64_t kMaxReadLineBytes = 16 * kMiB;

// One line of a file, as for_each_line gives it.
struct FileLine {
  std::string_view text;  // without its line break; empty if it exceeds kMaxReadLineBytes
  uint64_t number = 0;
  bool is_too_long = false;
  bool is_unfinished = false;  // it is the last line, and has no line break
};

// Visits each line of a file of any size, in bounded memory. Returns the file's length, or nothing if it does
// not exist.
std::optional<uint64_t> for_each_line(os::FileSystem& files, const std::string& path,
                                      const std::function<void(const FileLine&)>& visit);

// Visits a log in blocks of whole lines, in bounded memory. Colours are removed, and each redraw of a
// progress bar is a line. Only a line above kMaxReadLineBytes is split between blocks.
void for_each_plain_block(os::FileSystem& files, const std::string& path,
                          const std::function<void(std::string_view)>& visit);

}  // namespace onward
