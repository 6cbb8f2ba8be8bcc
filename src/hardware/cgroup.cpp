#include "hardware/cgroup.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>

#include "base/path.h"
#include "os/clock.h"
#include "os/kernel_files.h"

namespace onward {
namespace {

// make_room_for_memory_cgroups() moves the coordinator into a child of this name. Workers recognise the name,
// and create their cgroups beside it.
constexpr std::string_view kOwnLeaf = "onward-self";

bool has_word(std::string_view text, std::string_view word, char separator) {
  const auto words = split(trim(text), separator);
  return std::ranges::find(words, word) != words.end();
}

bool write_control(const std::string& folder, std::string_view file, std::string_view value) {
  const os::Fd fd(open(join_path(folder, file).c_str(), O_WRONLY | O_CLOEXEC));
  return fd && os::write_all(fd.get(), value);
}

std::optional<int64_t> number_in(const std::string& folder, std::string_view file, size_t word = 0) {
  const std::string text = os::read_kernel_file(join_path(folder, file));
  const auto words = split_words(text);
  return word < words.size() ? parse_integer(words[word]) : std::nullopt;
}

template <class Read>
auto least_among_ancestors(const Cgroup& group, Read read) {
  auto least = read(group.path);
  for (std::string folder = group.path; folder.size() > group.mount.size();) {
    const auto limit = read(folder = parent_of(folder));
    if (limit && (!least || *limit < *least)) least = limit;
  }
  return least;
}

std::optional<Cgroup> locate(int version, std::string_view controller, std::string_view path,
                             std::string_view mounts) {
  for (const std::string_view line : split(mounts, '\n')) {
    // ID PARENT DEVICE ROOT MOUNT OPTIONS... - TYPE SOURCE OPTIONS
    const auto words = split_words(line);
    if (words.size() < 10 || words[words.size() - 3] != (version == 1 ? "cgroup" : "cgroup2")) continue;
    if (version == 1 && !has_word(words.back(), controller, ',')) continue;
    const std::string_view root = words[3] == "/" ? "" : words[3];
    if (path != root && !path.starts_with(std::string(root) + "/")) continue;
    const std::string mount = replace_all(words[4], "\\040", " ");
    return Cgroup{version, mount + std::string(path == "/" ? "" : path.substr(root.size())), mount};
  }
  return std::nullopt;
}

bool delegates_memory(const std::string& folder) {
  return has_word(os::read_kernel_file(join_path(folder, "cgroup.subtree_control")), "memory", ' ');
}

}  // namespace

std::optional<Cgroup> locate_cgroup(std::string_view controller, std::string_view membership,
                                    std::string_view mounts) {
  std::optional<Cgroup> unified;
  for (const std::string_view line : split(membership, '\n')) {
    const auto fields = split(line, ':');
    if (fields.size() < 3) continue;
    const std::string_view path = line.substr(fields[0].size() + fields[1].size() + 2);
    if (has_word(fields[1], controller, ',')) return locate(1, controller, path, mounts);
    if (fields[1].empty()) unified = locate(2, controller, path, mounts);
  }
  return unified;
}

std::optional<Cgroup> own_cgroup(std::string_view controller) {
  static const std::string mounts = os::read_kernel_file("/proc/self/mountinfo");
  return locate_cgroup(controller, os::read_kernel_file("/proc/self/cgroup"), mounts);
}

std::optional<uint64_t> memory_limit_of(const Cgroup& group) {
  return least_among_ancestors(group, [&](const std::string& folder) -> std::optional<uint64_t> {
    return number_in(folder, group.version == 1 ? "memory.limit_in_bytes" : "memory.max");
  });
}

std::optional<double> cpu_quota_of(const Cgroup& group) {
  return least_among_ancestors(group, [&](const std::string& folder) -> std::optional<double> {
    const auto quota = number_in(folder, group.version == 1 ? "cpu.cfs_quota_us" : "cpu.max");
    const auto period =
        group.version == 1 ? number_in(folder, "cpu.cfs_period_us") : number_in(folder, "cpu.max", 1);
    if (quota <= 0 || period <= 0) return std::nullopt;
    return static_cast<double>(*quota) / static_cast<double>(*period);
  });
}

uint64_t oom_kills_in(const Cgroup& group) {
  const std::string events = os::read_kernel_file(
      join_path(group.path, group.version == 1 ? "memory.oom_control" : "memory.events"));
  return parse_integer(os::labelled_value(events, "oom_kill")).value_or(0);
}

std::string describe_group_kill() {
  const auto own = own_cgroup("memory");
  const auto if_set = [](const std::string& folder) {
    return number_in(folder, "memory.oom.group") == 1 ? std::optional(folder) : std::nullopt;
  };
  const auto folder = own ? least_among_ancestors(*own, if_set) : std::nullopt;
  if (!folder) return "";
  return fmt::format(
      "memory.oom.group is set in {}, so one trial that exhausts the memory kills the whole run. Declare "
      "resources.memory to have such a trial ended first.",
      *folder);
}

std::optional<Cgroup> memory_cgroup_parent() {
  std::optional<Cgroup> parent = own_cgroup("memory");
  if (parent && parent->version == 2 && file_name_of(parent->path) == kOwnLeaf) {
    parent->path = parent_of(parent->path);
  }
  const bool is_usable = parent && access(parent->path.c_str(), W_OK) == 0 &&
                         (parent->version == 1 || delegates_memory(parent->path));
  return is_usable ? parent : std::nullopt;
}

void make_room_for_memory_cgroups() {
  const auto own = own_cgroup("memory");
  if (!own || own->version != 2 || memory_cgroup_parent()) return;
  if (!has_word(os::read_kernel_file(join_path(own->path, "cgroup.controllers")), "memory", ' ')) return;
  if (trim(os::read_kernel_file(join_path(own->path, "cgroup.procs"))) != std::to_string(getpid())) return;
  const std::string leaf = join_path(own->path, kOwnLeaf);
  if (mkdir(leaf.c_str(), 0755) != 0 && errno != EEXIST) return;
  if (write_control(leaf, "cgroup.procs", "0") &&
      write_control(own->path, "cgroup.subtree_control", "+memory")) {
    return;
  }
  write_control(own->path, "cgroup.procs", "0");
  rmdir(leaf.c_str());
}

std::unique_ptr<MemoryCgroup> MemoryCgroup::create(const std::string& name, uint64_t limit_bytes) {
  std::optional<Cgroup> group = memory_cgroup_parent();
  if (!group) return nullptr;
  const std::string path = group->path = join_path(group->path, "onward-" + name);
  if (mkdir(path.c_str(), 0755) != 0) return nullptr;
  std::unique_ptr<MemoryCgroup> created(new MemoryCgroup(*group));

  // Swap is limited too, or a trial over its limit would slow to a crawl and never fail.
  const std::string limit = std::to_string(limit_bytes);
  if (!write_control(path, group->version == 1 ? "memory.limit_in_bytes" : "memory.max", limit)) {
    return nullptr;
  }
  if (group->version == 2) {
    write_control(path, "memory.swap.max", "0");
  } else {
    write_control(path, "memory.oom_control", "0");  // a parent's "pause, do not kill" is inherited
    if (!write_control(path, "memory.memsw.limit_in_bytes", limit)) {
      write_control(path, "memory.swappiness", "0");
    }
  }
  created->procs_fd_ = os::Fd(open(join_path(path, "cgroup.procs").c_str(), O_WRONLY | O_CLOEXEC));
  return created->procs_fd_ ? std::move(created) : nullptr;
}

MemoryCgroup::~MemoryCgroup() { rmdir(group_.path.c_str()); }

void MemoryCgroup::remove_abandoned(const std::string& name) {
  const auto parent = memory_cgroup_parent();
  if (!parent) return;
  const std::string path = join_path(parent->path, "onward-" + name);
  for (int tries = 0; tries < 1000 && rmdir(path.c_str()) != 0 && errno == EBUSY; ++tries) {
    const std::string members = os::read_kernel_file(join_path(path, "cgroup.procs"));
    for (const std::string_view member : split_words(members)) {
      if (const auto pid = parse_integer(member); pid > 0) kill(static_cast<pid_t>(*pid), SIGKILL);
    }
    os::sleep_for(std::chrono::milliseconds(5));
  }
}

}  // namespace onward
