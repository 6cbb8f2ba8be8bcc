#pragma once

#include <string>

#include "os/fd.h"

namespace onward::os {

// Replaces a file's contents atomically, so that a reader sees all of the old ones or all of the new. A
// device or a pipe is simply written to. The constructor checks the path, so that a command can fail before
// it does its work. One thread at a time may use it.
class AtomicFile {
 public:
  // Throws if the path is a folder, or cannot be written.
  explicit AtomicFile(const std::string& path);

  // Writes the bytes to a temporary file, syncs it, and renames it to the path.
  void commit(std::string_view bytes) const;

 private:
  std::string path_;
  bool is_special_ = false;  // a device or a pipe, which is written to and never replaced
};

}  // namespace onward::os
