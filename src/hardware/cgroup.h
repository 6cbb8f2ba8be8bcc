#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "os/fd.h"

namespace onward {

// The location of a cgroup, in version 1 or 2 of the kernel's interface.
struct Cgroup {
  int version = 0;
  std::string path;   // its folder
  std::string mount;  // the folder of its highest visible ancestor
};

// Returns a process's cgroup for `controller`, given the texts of its /proc/PID/cgroup (`membership`) and
// /proc/PID/mountinfo (`mounts`).
std::optional<Cgroup> locate_cgroup(std::string_view controller, std::string_view membership,
                                    std::string_view mounts);
// Returns this process's cgroup for `controller`, such as "memory".
std::optional<Cgroup> own_cgroup(std::string_view controller);

// Returns the lowest memory limit, in bytes, among a cgroup and its ancestors.
std::optional<uint64_t> memory_limit_of(const Cgroup& group);
// Returns the lowest CPU quota, in CPUs, among a cgroup and its ancestors.
std::optional<double> cpu_quota_of(const Cgroup& group);

// Returns how many processes of the cgroup the kernel has killed for memory, whichever limit they hit.
uint64_t oom_kills_in(const Cgroup& group);

// Returns a warning if the kernel kills all processes of this one's cgroup together when it runs out of
// memory, as in a pod of Kubernetes. Otherwise it returns an empty string.
std::string describe_group_kill();

// Returns the cgroup in which this process may create children with memory limits, if there is one. Such
// children stay under the limits of this process.
std::optional<Cgroup> memory_cgroup_parent();

// Moves this process into a child of its cgroup, if that cgroup is delegated to it alone, so that
// memory_cgroup_parent() succeeds here and in its workers. Version 2 lets a cgroup limit its children only if
// it holds no process itself. Call it before starting any process.
void make_room_for_memory_cgroups();

// Owns a cgroup that limits the memory of one attempt, swap included. The destructor removes the cgroup,
// which works only once its processes are gone. Any thread may call it.
class MemoryCgroup {
 public:
  // Creates the cgroup onward-NAME. Returns null if that is not possible here.
  static std::unique_ptr<MemoryCgroup> create(const std::string& name, uint64_t limit_bytes);
  // Kills the processes that a dead worker has left in the cgroup of this name, and removes the cgroup.
  static void remove_abandoned(const std::string& name);

  MemoryCgroup(const MemoryCgroup&) = delete;
  MemoryCgroup& operator=(const MemoryCgroup&) = delete;
  ~MemoryCgroup();

  // Returns the open cgroup.procs file. A process joins the cgroup by writing "0" to it.
  int procs_fd() const { return procs_fd_.get(); }
  // Returns whether the kernel has killed a process of this cgroup for memory.
  bool has_killed() const { return oom_kills_in(group_) > 0; }

 private:
  explicit MemoryCgroup(Cgroup group) : group_(std::move(group)) {}

  Cgroup group_;
  os::Fd procs_fd_;
};

}  // namespace onward
