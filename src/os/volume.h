#pragma once

#include <algorithm>
#include <cstdint>
#include <string>

#include "base/units.h"

namespace onward::os {

// Describes the file system that holds a path.
struct Volume {
  std::string type;        // such as "ext4" or "NFS"
  bool is_shared = false;  // it is a network or cluster file system
  bool is_memory = false;  // it is tmpfs, and does not survive a reboot
  bool is_writable = false;
  uint64_t total_bytes = 0;
  uint64_t free_bytes = 0;
  bool has_free_inodes = true;

  // Returns whether it is full or nearly so. The margin is there because a writer that fails often deletes
  // its last file.
  bool is_full() const { return free_bytes < std::min(64 * kMiB, total_bytes / 20) || !has_free_inodes; }
};

// Throws if the path does not exist.
Volume describe_volume(const std::string& path);

}  // namespace onward::os
