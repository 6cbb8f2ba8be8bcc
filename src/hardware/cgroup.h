#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "os/fd.h"

namespace onward {

// A cgroup's folder, in version 1 or 2 of the interface.
struct Cgroup {
  int version = 0;
  std::string path;
  std::string mount;  // the highest ancestor that we can see
};

// The cgroup that has `controller` for a process, from the texts of its /proc/PID/cgroup and mountinfo.
std::optional<Cgroup> locate_cgroup(std::string_view controller, std::string_view membership,
                                    std::string_view mounts);
std::optional<Cgroup> own_cgroup(std::string_view controller);

// The tightest limits of a cgroup and its ancestors.
std::optional<uint64_t> memory_limit_of(const Cgroup& group);
std::optional<double> cpu_quota_of(const Cgroup& group);

// How many processes of the cgroup the kernel has killed for memory, whoever's limit it was.
uint64_t oom_kills_in(const Cgroup& group);

// Where this process may make cgroups with a memory limit, without leaving the limits that it is under.
std::optional<Cgroup> memory_cgroup_home();

// Version 2 lets only a cgroup with no processes have limited children. If ours is delegated to us alone,
// this moves us into a child of it, which makes it a home for us and for all that we start.
void make_room_for_memory_cgroups();

// A cgroup that limits the memory of one attempt, swap included.
class MemoryCgroup {
 public:
  // Null if none can be had.
  static std::unique_ptr<MemoryCgroup> create(const std::string& name, uint64_t limit_bytes);
  // Kills what a dead worker has left in its cgroup, and removes that.
  static void remove_abandoned(const std::string& name);

  MemoryCgroup(const MemoryCgroup&) = delete;
  MemoryCgroup& operator=(const MemoryCgroup&) = delete;
  ~MemoryCgroup();

  // A process joins by writing "0" to this.
  int entrance() const { return entrance_.get(); }
  bool has_killed() const { return oom_kills_in(group_) > 0; }

 private:
  explicit MemoryCgroup(Cgroup group) : group_(std::move(group)) {}

  Cgroup group_;
  os::Fd entrance_;
};

}  // namespace onward
