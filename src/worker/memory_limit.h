#pragma once

#include <memory>
#include <set>

#include "base/units.h"
#include "hardware/cgroup.h"

namespace onward {

// Detects when an attempt's processes exceed its `memory`. It uses a cgroup where it can create one, and
// otherwise samples their memory. The caller ends the processes. It is not thread-safe.
class MemoryLimit {
 public:
  // `name` names the cgroup, and must be unique on this host.
  MemoryLimit(uint64_t bytes, const std::string& name);

  // Returns the file by which a new process joins the cgroup, for os::Launch, or -1 if there is no cgroup.
  int cgroup_procs_fd() const { return cgroup_ ? cgroup_->procs_fd() : -1; }

  // Returns whether this process's descendants, apart from the `excluded` children and theirs, have exceeded
  // the limit. Call it at due(), and when the command exits.
  bool is_exceeded(const std::set<int>& excluded);
  Instant due() const { return due_; }

  // Returns the evidence for an attempt that was ended because is_exceeded() returned true.
  std::string describe_breach() const;
  // Returns a note if the kernel's figure for the peak is over the limit although no sample was, or else an
  // empty string.
  std::string describe_unseen_peak(uint64_t max_rss_bytes) const;

 private:
  uint64_t bytes_;
  std::unique_ptr<MemoryCgroup> cgroup_;
  uint64_t seen_bytes_ = 0;
  Instant due_;
};

}  // namespace onward
