#include "os/kernel_files.h"

#include <fcntl.h>

#include <array>

#include "os/fd.h"
#include "os/file_system.h"

namespace onward::os {

std::string read_kernel_file(const std::string& path) {
  const Fd file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::array<char, 4096> buffer{};
  std::string text;
  for (std::string_view bytes; file && !(bytes = read_ready(file.get(), buffer)).empty();) text += bytes;
  return text;
}

Strings list_kernel_folder(const std::string& path) {
  try {
    return disk().list(path);
  } catch (const Error&) {
    return {};
  }
}

std::string_view labelled_value(std::string_view text, std::string_view label) {
  for (std::string_view line : split(text, '\n')) {
    if (!line.starts_with(label) || (line.size() > label.size() && is_name_char(line[label.size()]))) {
      continue;
    }
    line = trim(line.substr(label.size()));
    return trim(line.substr(line.starts_with(':') ? 1 : 0));
  }
  return {};
}

}  // namespace onward::os
