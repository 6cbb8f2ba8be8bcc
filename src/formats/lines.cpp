#include "formats/lines.h"

#include "base/unicode.h"

namespace onward {

std::optional<uint64_t> for_each_line(os::FileSystem& files, const std::string& path,
                                      const std::function<void(const FileLine&)>& visit) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  std::string begun;  // a line that runs on into the next block
  FileLine line;
  const auto emit = [&](std::string_view text) {
    if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
    line.text = line.is_too_long ? "" : text;
    ++line.number;
    visit(line);
    line.is_too_long = false;
    begun.clear();
  };
  for (uint64_t offset = 0;; offset += kMiB) {
    const auto block = files.read(path, offset, kMiB);
    if (!block) return std::nullopt;
    for (std::string_view rest = *block; !rest.empty();) {
      const size_t end = rest.find('\n');
      const std::string_view part = rest.substr(0, end);
      line.is_too_long = line.is_too_long || begun.size() + part.size() > kMaxReadLineBytes;
      if (!line.is_too_long && (end == std::string_view::npos || !begun.empty())) begun += part;
      if (end == std::string_view::npos) break;
      emit(begun.empty() ? part : begun);
      rest.remove_prefix(end + 1);
    }
    if (block->size() == kMiB) continue;
    line.is_unfinished = true;
    if (!begun.empty()) emit(begun);
    return offset + block->size();
  }
}

void for_each_plain_block(os::FileSystem& files, const std::string& path,
                          const std::function<void(std::string_view)>& visit) {
  std::string text;
  for (uint64_t offset = 0;; offset += kMiB) {
    const std::string block = files.read(path, offset, kMiB).value_or("");
    text += block;
    const bool is_last = block.size() < kMiB;
    const size_t whole =
        is_last || text.size() > kMaxReadLineBytes ? text.size() : text.find_last_of("\r\n") + 1;
    if (whole > 0) visit(as_plain_lines(std::string_view(text).substr(0, whole)));
    if (is_last) return;
    text.erase(0, whole);
  }
}

}  // namespace onward
