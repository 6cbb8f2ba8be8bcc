#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/json.h"
#include "os/file_system.h"

// A record is one line: a JSON object whose last field, "sum", is a checksum of all that comes before it.
namespace onward {

// Appends the checksum, the closing brace and a line break to the unfinished JSON object that starts at
// offset `start` of `out`.
void close_record(std::string& out, size_t start);

// Parses one line into `document`. Returns null unless the line is complete and its checksum is right.
const json::Node* open_record(json::Document& document, std::string_view line);

// Reads the complete lines between two offsets of a file that another process may still be appending to. It
// holds one block or one line in memory, whichever is longer. A missing file has no lines. It is not
// thread-safe.
class LineReader {
 public:
  LineReader(os::FileSystem& files, std::string path, uint64_t offset = 0,
             uint64_t end = os::FileSystem::kAll)
      : files_(files), path_(std::move(path)), offset_(offset), end_(end) {}

  // Returns the next line without its line break, or nothing at the end. The view is valid until the next
  // call.
  std::optional<std::string_view> next();
  // Returns the offset in the file at which the next line starts.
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
