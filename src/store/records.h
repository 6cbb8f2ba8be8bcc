#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/json.h"
#include "os/file_system.h"

// A record is one line: a JSON object whose last field, "sum", is a checksum of all that comes before it.
namespace onward {

// Finishes the record that starts at `start` of `out`: an object whose closing brace is not yet written.
void close_record(std::string& out, size_t start);

// Null unless the line is whole and its checksum is right.
const json::Node* open_record(json::Document& document, std::string_view line);

// Reads the whole lines of a file that another process may still be appending to, in bounded memory.
class LineReader {
 public:
  LineReader(os::FileSystem& files, std::string path, uint64_t offset = 0,
             uint64_t end = os::FileSystem::kAll)
      : files_(files), path_(std::move(path)), offset_(offset), end_(end) {}

  // Without its line break. It lasts until the next call.
  std::optional<std::string_view> next();
  // Where the next line starts.
  uint64_t offset() const { return offset_; }

 private:
  os::FileSystem& files_;
  std::string path_;
  uint64_t offset_;
  uint64_t end_;
  std::string buffer_;
  size_t used_ = 0;
  bool saw_end_ = false;
};

}  // namespace onward
