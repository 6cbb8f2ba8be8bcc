#pragma once

#include <algorithm>
#include <cstdint>
#include <string>

#include "base/units.h"

namespace onward::os {

// The file system that holds a path.
struct Volume {
  std::string type;  // "ext4", "NFS"
  bool is_shared = false;
  bool is_memory = false;
  bool is_writable = false;
  uint64_t total_bytes = 0;
  uint64_t free_bytes = 0;
  bool has_free_inodes = true;

  // With some slack, since a writer that fails often takes its last file back.
  bool is_full() const { return free_bytes < std::min(64 * kMiB, total_bytes / 20) || !has_free_inodes; }
};

Volume describe_volume(const std::string& path);

}  // namespace onward::os
