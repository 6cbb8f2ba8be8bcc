#pragma once

#include <string>

#include "os/fd.h"

namespace onward::os {

// A file's next contents. It takes the place of the old ones whole, or not at all.
class AtomicFile {
 public:
  // Throws if nothing can be written there.
  explicit AtomicFile(const std::string& path);

  void commit(std::string_view bytes) const;

 private:
  std::string path_;
  bool is_special_ = false;  // a device or a pipe, which is written to and never replaced
};

}  // namespace onward::os
