#include "os/processes.h"

#include <fcntl.h>
#include <malloc.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <map>
#include <set>

#include "base/hash.h"
#include "os/fd.h"
#include "os/file_system.h"
#include "os/kernel_files.h"
#include "os/machine.h"
#include "os/spawn.h"

// For the headers of a system older than Linux 5.3. The numbers are the same on x86 and ARM.
#ifndef SYS_pidfd_open
#define SYS_pidfd_open 434
#endif
#ifndef SYS_pidfd_send_signal
#define SYS_pidfd_send_signal 424
#endif

namespace onward::os {
namespace {

// The fields of /proc/PID/stat that Onward uses.
struct Stat {
  Process process;
  int parent = 0;
  bool ended = false;
  bool stopped = false;
};

std::optional<Stat> stat_of(int pid) {
  const std::string text = read_kernel_file(fmt::format("/proc/{}/stat", pid));
  // The name, in brackets, may hold anything. Field 3 of proc(5) is the first after it.
  const auto words = split_words(std::string_view(text).substr(text.rfind(')') + 1));
  if (words.size() < 22) return std::nullopt;
  const auto field = [&](size_t number) { return parse_integer(words[number - 3]).value_or(0); };
  // A process whose main thread has ended looks like a zombie while its other threads run.
  const bool ended = is_one_of(words[0], "Z X") && field(20) <= 1;
  const Duration cpu_time((field(14) + field(15) + field(16) + field(17)) * 1'000'000 / sysconf(_SC_CLK_TCK));
  return Stat{{pid, static_cast<uint64_t>(field(22)), cpu_time,
               static_cast<uint64_t>(field(24) * sysconf(_SC_PAGESIZE))},
              static_cast<int>(field(4)),
              ended,
              words[0] == "T"};
}

std::vector<int> numbers_among(const Strings& names) {
  std::vector<int> numbers;
  for (const std::string& name : names) {
    if (const auto number = parse_integer(name)) numbers.push_back(static_cast<int>(*number));
  }
  return numbers;
}

// Finds children through the kernel's own lists, or where it keeps none, by one scan of all processes.
class ProcessWalker {
 public:
  explicit ProcessWalker(std::set<int> spared = {}) : seen_(std::move(spared)) {
    static const bool kernel_lists_children = access("/proc/thread-self/children", R_OK) == 0;
    if (kernel_lists_children) return;
    scanned_.emplace();
    for (const int pid : numbers_among(list_kernel_folder("/proc"))) {
      if (const auto stat = stat_of(pid)) (*scanned_)[stat->parent].push_back(pid);
    }
  }

  void add_descendants(int ancestor, std::vector<Process>& found) {
    for (std::vector<int> parents{ancestor}; !parents.empty();) {
      const std::vector<int> children = children_of(parents.back());
      parents.pop_back();
      for (const int child : children) {
        if (add(child, found)) parents.push_back(child);
      }
    }
  }

  bool add(int pid, std::vector<Process>& found) {
    if (!seen_.insert(pid).second) return false;
    const auto stat = stat_of(pid);
    if (stat && !stat->ended) found.push_back(stat->process);
    return stat.has_value();
  }

  std::vector<int> children_of(int pid) {
    if (scanned_) return (*scanned_)[pid];
    // We start children, and are handed orphans, only on our main thread.
    Strings children;
    for (const std::string& thread : pid == getpid()
                                         ? Strings{std::to_string(pid)}
                                         : list_kernel_folder(fmt::format("/proc/{}/task", pid))) {
      const std::string listed = read_kernel_file(fmt::format("/proc/{}/task/{}/children", pid, thread));
      for (const std::string_view child : split_words(listed)) children.emplace_back(child);
    }
    return numbers_among(children);
  }

 private:
  std::optional<std::map<int, std::vector<int>>> scanned_;
  std::set<int> seen_;
};

const ProcessId& this_host() {
  static const ProcessId host = [] {
    struct stat space {};
    stat("/proc/self/ns/pid", &space);
    return ProcessId{host_name(), std::string(trim(read_kernel_file("/proc/sys/kernel/random/boot_id"))),
                     space.st_ino};
  }();
  return host;
}

}  // namespace

bool is_running(const Process& process) {
  const auto stat = stat_of(process.pid);
  return stat && !stat->ended && stat->process.start_ticks == process.start_ticks;
}

bool is_stopped(const Process& process) { return stat_of(process.pid).value_or(Stat()).stopped; }

int own_pid() { return getpid(); }

uint32_t own_user() { return getuid(); }

uint32_t own_group() { return getgid(); }

ProcessId this_process() { return identify(getpid()); }

ProcessId identify(int pid) {
  ProcessId id = this_host();
  id.pid = pid;
  if (const auto stat = stat_of(pid)) id.start_ticks = stat->process.start_ticks;
  return id;
}

Liveness liveness_of(const ProcessId& process) {
  const ProcessId& here = this_host();
  // Another boot id may be this host's before a restart, or that of another host with the same name.
  if (process.host != here.host || process.boot != here.boot) return Liveness::unknown;
  if (process.pid_namespace != here.pid_namespace) return Liveness::unknown;
  if (is_running({process.pid, process.start_ticks})) return Liveness::alive;
  // Some hosts hide other users' processes from /proc.
  const bool hidden = !stat_of(process.pid) && kill(process.pid, 0) != 0 && errno == EPERM;
  return hidden ? Liveness::unknown : Liveness::dead;
}

uint64_t unevictable_bytes_of(const Process& process) {
  const auto kib_in = [&](std::string_view file, std::string_view anonymous,
                          std::string_view shared) -> std::optional<uint64_t> {
    const std::string text = read_kernel_file(fmt::format("/proc/{}/{}", process.pid, file));
    const auto number = [&](std::string_view label) {
      return parse_integer(split(labelled_value(text, label), ' ').front());
    };
    return number(anonymous) ? std::optional(number(anonymous).value_or(0) + number(shared).value_or(0))
                             : std::nullopt;
  };
  // Linux before 5.3 does not split the fair share by kind.
  const auto fair = kib_in("smaps_rollup", "Pss_Anon", "Pss_Shmem");
  return (fair ? fair : kib_in("status", "RssAnon", "RssShmem")).value_or(0) * kKiB;
}

bool serves_file_system(const Process& process) {
  const std::string folder = fmt::format("/proc/{}/fd", process.pid);
  return std::ranges::any_of(list_kernel_folder(folder), [&](const std::string& fd) {
    // This reads the link, since a stat of the file itself would hang on a dead file server.
    std::array<char, 16> target{};
    const ssize_t length = readlink(fmt::format("{}/{}", folder, fd).c_str(), target.data(), target.size());
    return std::string_view(target.data(), std::max<ssize_t>(length, 0)) == "/dev/fuse";
  });
}

std::set<int> own_children() {
  const std::vector<int> children = ProcessWalker().children_of(getpid());
  return {children.begin(), children.end()};
}

Duration cpu_time_of_reaped() {
  rusage usage{};
  getrusage(RUSAGE_CHILDREN, &usage);
  return std::chrono::seconds(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
         Duration(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec);
}

std::vector<Process> descendants_of(int pid, const std::set<int>& spared) {
  std::vector<Process> found;
  std::set<int> left_out = running_helpers();
  left_out.insert(spared.begin(), spared.end());
  ProcessWalker(std::move(left_out)).add_descendants(pid, found);
  return found;
}

bool descendant_catches(int signal, const std::set<int>& spared) {
  return std::ranges::any_of(descendants_of(getpid(), spared), [&](const Process& process) {
    const std::string status = read_kernel_file(fmt::format("/proc/{}/status", process.pid));
    return (from_hex(labelled_value(status, "SigCgt")).value_or(0) >> (signal - 1) & 1) != 0;
  });
}

std::vector<Process> processes_marked(std::string_view entry) {
  ProcessWalker walker;
  std::vector<Process> found;
  for (const int pid : numbers_among(list_kernel_folder("/proc"))) {
    const std::string environment = read_kernel_file(fmt::format("/proc/{}/environ", pid));
    const auto entries = split(environment, '\0');
    if (pid == getpid() || std::ranges::find(entries, entry) == entries.end()) continue;
    if (walker.add(pid, found)) walker.add_descendants(pid, found);
  }
  return found;
}

void send_signal(const Process& process, int signal) {
  // The pidfd pins the process first, so the check cannot be outrun by a reuse of its pid.
  const Fd pinned(static_cast<int>(syscall(SYS_pidfd_open, process.pid, 0)));
  if (!is_running(process)) return;
  if (!pinned || syscall(SYS_pidfd_send_signal, pinned.get(), signal, nullptr, 0) != 0) {
    kill(process.pid, signal);
  }
}

void adopt_orphans() {
  if (prctl(PR_SET_CHILD_SUBREAPER, 1) != 0) throw system_error("become", "a subreaper");
}

void close_inherited_files() {
  for (const int fd : numbers_among(list_kernel_folder("/proc/self/fd"))) {
    if (fd > STDERR_FILENO) close(fd);
  }
}

void fill_standard_streams() {
  for (int fd = 0; fd <= STDERR_FILENO; ++fd) {
    if (fcntl(fd, F_GETFD) < 0) open("/dev/null", O_RDWR);
  }
}

void return_large_blocks_promptly() { mallopt(M_MMAP_THRESHOLD, 128 * kKiB); }

void die_with_parent(int signal) { prctl(PR_SET_PDEATHSIG, signal); }

void set_process_name(const char* name) { prctl(PR_SET_NAME, name); }

}  // namespace onward::os
