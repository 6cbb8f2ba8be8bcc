#pragma once

#include <memory>
#include <set>

#include "base/units.h"
#include "hardware/cgroup.h"

namespace onward {

// Holds a process tree to `memory`: by a cgroup where one can be had, and otherwise by sampling.
class MemoryLimit {
 public:
  MemoryLimit(uint64_t bytes, const std::string& name);

  // For os::Launch.
  int cgroup_entrance() const { return cgroup_ ? cgroup_->entrance() : -1; }

  // Call it at due(), and when the tree's leader ends. The tree is our descendants but for the `spared`
  // children's.
  bool is_passed(const std::set<int>& spared);
  Instant due() const { return due_; }

  std::string describe_breach() const;
  // For a peak that only the kernel's own count has shown.
  std::string describe_unseen_peak(uint64_t max_rss_bytes) const;

 private:
  uint64_t bytes_;
  std::unique_ptr<MemoryCgroup> cgroup_;
  uint64_t seen_bytes_ = 0;
  Instant due_;
};

}  // namespace onward
