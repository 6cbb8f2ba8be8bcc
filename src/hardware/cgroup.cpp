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

// The child that we move into. Its name tells our workers that its parent is the home.
constexpr std::string_view kOwnLeaf = "onward-self";

bool has_word(std::string_view text, std::string_view word, char separator) {
  const auto words = split(trim(text), separator);
  return std::ranges::find(words, word) != words.end();
}

bool set(const std::string& folder, std::string_view file, std::string_view value) {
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

bool hands_down_memory(const std::string& folder) {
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

std::optional<Cgroup> memory_cgroup_home() {
  std::optional<Cgroup> home = own_cgroup("memory");
  if (home && home->version == 2 && file_name_of(home->path) == kOwnLeaf) home->path = parent_of(home->path);
  const bool is_usable =
      home && access(home->path.c_str(), W_OK) == 0 && (home->version == 1 || hands_down_memory(home->path));
  return is_usable ? home : std::nullopt;
}

void make_room_for_memory_cgroups() {
  const auto own = own_cgroup("memory");
  if (!own || own->version != 2 || memory_cgroup_home()) return;
  if (!has_word(os::read_kernel_file(join_path(own->path, "cgroup.controllers")), "memory", ' ')) return;
  if (trim(os::read_kernel_file(join_path(own->path, "cgroup.procs"))) != std::to_string(getpid())) return;
  const std::string leaf = join_path(own->path, kOwnLeaf);
  if (mkdir(leaf.c_str(), 0755) != 0 && errno != EEXIST) return;
  if (set(leaf, "cgroup.procs", "0") && set(own->path, "cgroup.subtree_control", "+memory")) return;
  set(own->path, "cgroup.procs", "0");
  rmdir(leaf.c_str());
}

std::unique_ptr<MemoryCgroup> MemoryCgroup::create(const std::string& name, uint64_t limit_bytes) {
  std::optional<Cgroup> group = memory_cgroup_home();
  if (!group) return nullptr;
  const std::string path = group->path = join_path(group->path, "onward-" + name);
  if (mkdir(path.c_str(), 0755) != 0) return nullptr;
  std::unique_ptr<MemoryCgroup> created(new MemoryCgroup(*group));

  // With swap left open, a trial over its limit would crawl instead of fail.
  const std::string limit = std::to_string(limit_bytes);
  if (!set(path, group->version == 1 ? "memory.limit_in_bytes" : "memory.max", limit)) return nullptr;
  if (group->version == 2) {
    set(path, "memory.swap.max", "0");
  } else {
    set(path, "memory.oom_control", "0");  // a parent's "pause, do not kill" is inherited
    if (!set(path, "memory.memsw.limit_in_bytes", limit)) set(path, "memory.swappiness", "0");
  }
  created->entrance_ = os::Fd(open(join_path(path, "cgroup.procs").c_str(), O_WRONLY | O_CLOEXEC));
  return created->entrance_ ? std::move(created) : nullptr;
}

MemoryCgroup::~MemoryCgroup() { rmdir(group_.path.c_str()); }

void MemoryCgroup::remove_abandoned(const std::string& name) {
  const auto home = memory_cgroup_home();
  if (!home) return;
  const std::string path = join_path(home->path, "onward-" + name);
  for (int tries = 0; tries < 1000 && rmdir(path.c_str()) != 0 && errno == EBUSY; ++tries) {
    const std::string members = os::read_kernel_file(join_path(path, "cgroup.procs"));
    for (const std::string_view member : split_words(members)) {
      if (const auto pid = parse_integer(member); pid > 0) kill(static_cast<pid_t>(*pid), SIGKILL);
    }
    os::sleep_for(std::chrono::milliseconds(5));
  }
}

}  // namespace onward
