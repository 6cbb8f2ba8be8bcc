#include "os/spawn.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <map>
#include <mutex>

#include "base/path.h"
#include "base/shell_quote.h"
#include "os/clock.h"
#include "os/fd.h"
#include "os/signals.h"

namespace onward::os {
namespace {

// ThreadSanitizer takes every clone for a fork, and corrupts its own state if the child shares our memory.
#ifndef __has_feature
#define __has_feature(name) 0
#endif
constexpr int kShareMemory = __has_feature(thread_sanitizer) ? 0 : CLONE_VM;

std::vector<char*> pointers_to(const Strings& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

Strings places_to_try(const Launch& launch) {
  const std::string& name = launch.program.empty() ? launch.argv.front() : launch.program;
  if (contains(name, "/") || name.empty()) return {name};
  Strings places;
  for (const auto folder :
       split(launch.environment->get("PATH").value_or("/usr/local/bin:/usr/bin:/bin"), ':')) {
    places.push_back(join_path(folder, name));
  }
  return places;
}

int or_nowhere(int fd) {
  static const Fd nowhere(open("/dev/null", O_RDWR | O_CLOEXEC));
  return fd == Launch::kNowhere ? nowhere.get() : fd;
}

std::vector<cpu_set_t> mask_of(const std::vector<uint32_t>& cpus) {
  std::vector<cpu_set_t> mask(cpus.empty() ? 0 : std::ranges::max(cpus) / CPU_SETSIZE + 1);
  for (const uint32_t cpu : cpus) CPU_SET_S(cpu, mask.size() * sizeof(cpu_set_t), mask.data());
  return mask;
}

enum class Stage { cgroup, directory, exec };

// The child reports how its start went here, in the one page of memory that it shares with its parent.
struct ChildReport {
  timespec exec_at{};
  int error_number = 0;
  Stage failed_at = Stage::exec;
};

ChildReport& shared_report() {
  static void* const page =
      mmap(nullptr, sizeof(ChildReport), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (page == MAP_FAILED) throw system_error("map", "memory");  // NOLINT(performance-no-int-to-ptr)
  return *static_cast<ChildReport*>(page);
}

// Holds all that the child needs. It is made beforehand, because the child bypasses libc's fork handlers, and
// so may not allocate.
struct ChildSetup {
  const Launch& launch;
  ChildReport& report = shared_report() = {};
  Strings places = places_to_try(launch);
  std::vector<char*> argv = pointers_to(launch.argv);
  std::vector<char*> envp = pointers_to(launch.environment->entries());
  std::array<int, 3> streams{or_nowhere(launch.stdin_fd), or_nowhere(launch.stdout_fd),
                             or_nowhere(launch.stderr_fd)};
  std::vector<cpu_set_t> cpu_mask = mask_of(launch.cpus);
  pid_t parent = getpid();
};

// The child faults in each page of code that it touches, at a cost beside which the calls themselves are
// nothing. So it makes them all through syscall().
int become_child(void* argument) {
  ChildSetup& setup = *static_cast<ChildSetup*>(argument);
  const auto fail = [&](Stage stage, int error_number) {
    setup.report = {.error_number = error_number, .failed_at = stage};
    _exit(127);
  };
  if (setup.launch.tie == ChildKind::daemon) {
    syscall(SYS_setsid);
  } else {
    if (setup.launch.tie == ChildKind::trial) syscall(SYS_setpgid, 0, 0);
    syscall(SYS_prctl, PR_SET_PDEATHSIG, long{SIGKILL});
    if (syscall(SYS_getppid) != setup.parent) _exit(127);
  }
  if (!setup.cpu_mask.empty()) {
    syscall(SYS_sched_setaffinity, 0, setup.cpu_mask.size() * sizeof(cpu_set_t), setup.cpu_mask.data());
  }
  if (setup.launch.cgroup_entrance >= 0 && write(setup.launch.cgroup_entrance, "0", 1) != 1) {
    fail(Stage::cgroup, errno);
  }
  for (int fd = 0; fd < 3; ++fd) syscall(SYS_dup3, setup.streams[fd], fd, 0);
  if (!setup.launch.directory.empty() && syscall(SYS_chdir, setup.launch.directory.c_str()) != 0) {
    fail(Stage::directory, errno);
  }
  const uint64_t no_signals = 0;
  syscall(SYS_rt_sigprocmask, SIG_SETMASK, &no_signals, nullptr, sizeof no_signals);

  int cause = ENOENT;
  for (const std::string& place : setup.places) {
    syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &setup.report.exec_at);
    syscall(SYS_execve, place.c_str(), setup.argv.data(), setup.envp.data());
    if (errno == ENOENT || errno == ENOTDIR) continue;
    cause = errno;
    if (errno != EACCES) break;
  }
  fail(Stage::exec, cause);
  return 127;
}

std::string describe_spawn_failure(const Launch& launch, const ChildReport& report) {
  const int cause = report.error_number;
  if (report.failed_at == Stage::cgroup) return "cannot enter its cgroup: " + error_text(cause);
  if (report.failed_at == Stage::directory) {
    return fmt::format("cannot enter {}: {}", launch.directory, error_text(cause));
  }
  const std::string program = shell_quote(launch.argv.front());
  if (cause == ENOEXEC) return fmt::format("cannot run {}: it is no program, and has no #! line", program);
  if (cause == ENOENT && !contains(program, "/")) return fmt::format("{}: command not found", program);
  return fmt::format("cannot run {}: {}", program, error_text(cause));
}

Duration duration_of(const timeval& time) {
  return std::chrono::seconds(time.tv_sec) + Duration(time.tv_usec);
}

// The children that only their owners may collect, each with its exit if another thread has already seen it.
struct Helpers {
  std::mutex mutex;  // held while any child is started or collected
  std::map<int, std::optional<ChildExit>> exits;
};

Helpers& helpers() {
  static Helpers all;
  return all;
}

std::optional<ChildExit> collect(int pid) {
  int status = 0;
  rusage usage{};
  const pid_t ended = wait4(pid, &status, WNOHANG | __WALL, &usage);
  if (ended <= 0) return std::nullopt;
  ChildExit exit{ended};
  if (WIFSIGNALED(status)) {
    exit.signal = WTERMSIG(status);
  } else {
    exit.code = WEXITSTATUS(status);
  }
  exit.usage = {duration_of(usage.ru_utime), duration_of(usage.ru_stime), usage.ru_maxrss * kKiB};
  return exit;
}

}  // namespace

Spawned spawn(const Launch& launch) {
  alignas(64) static std::array<char, 64 * kKiB> child_stack;
  const std::lock_guard lock(helpers().mutex);
  ChildSetup setup{launch};
  clock_gettime(CLOCK_MONOTONIC, &setup.report.exec_at);
  // A child's peak memory starts at that of the address space which it execs from. Sharing ours, as
  // posix_spawn does, would report megabytes for /bin/true; a copy holds only our few private pages. So only
  // a daemon shares.
  const int flags = CLONE_VFORK | SIGCHLD | (launch.tie == ChildKind::daemon ? kShareMemory : 0);
  const pid_t pid = clone(become_child, child_stack.data() + child_stack.size(), flags, &setup);
  if (pid < 0) throw system_error("start", "a process");
  const auto [seconds, nanoseconds] = setup.report.exec_at;
  if (setup.report.error_number == 0) {
    if (launch.is_helper) helpers().exits[pid].reset();
    return {pid, Instant(std::chrono::seconds(seconds) + Duration(nanoseconds / 1000))};
  }
  wait_for(pid);
  return {0, now(), describe_spawn_failure(launch, setup.report),
          setup.report.error_number == ENOENT ? 127 : 126};
}

Spawned spawn_or(Launch launch, const std::function<std::optional<Strings>()>& fallback_argv) {
  Spawned spawned = spawn(launch);
  auto fallback = spawned.pid == 0 ? fallback_argv() : std::nullopt;
  if (!fallback) return spawned;
  launch.argv = std::move(*fallback);
  Spawned second = spawn(launch);
  // Where the shell is missing too, as in a small image, the first refusal is the one that matters.
  return second.pid == 0 && second.shell_code == spawned.shell_code ? spawned : second;
}

int fork_and_run(int signal, const std::function<int()>& body) {
  const pid_t parent = getpid();
  const pid_t pid = fork();
  if (pid < 0) throw system_error("start", "a process");
  if (pid > 0) return pid;
  prctl(PR_SET_PDEATHSIG, signal);
  try {
    _exit(getppid() == parent ? body() : 1);
  } catch (const std::exception& error) {
    write_all(STDERR_FILENO, std::string(error.what()) + "\n");
    _exit(1);
  }
}

std::string describe_exit(std::optional<int> code, std::optional<int> signal) {
  return signal ? "killed by " + signal_name(*signal) : fmt::format("exit code {}", code.value_or(0));
}

void Usage::add(const Usage& other) {
  user += other.user;
  system += other.system;
  max_rss_bytes = std::max(max_rss_bytes, other.max_rss_bytes);
}

std::optional<ChildExit> reap(int pid) {
  auto& [mutex, exits] = helpers();
  const std::lock_guard lock(mutex);
  if (const auto own = exits.find(pid); own != exits.end()) {
    const auto exit = own->second ? own->second : collect(pid);
    if (exit) exits.erase(own);
    return exit;
  }
  auto exit = collect(pid);
  for (; exit && exits.contains(exit->pid) && !exits[exit->pid]; exit = collect(pid)) exits[exit->pid] = exit;
  return exit;
}

void abandon_helper(int pid) {
  auto& [mutex, exits] = helpers();
  const std::lock_guard lock(mutex);
  // Once it has been collected, its pid may be another process's.
  if (const auto own = exits.extract(pid); own && !own.mapped()) kill(-pid, SIGKILL);
}

std::set<int> running_helpers() {
  const std::lock_guard lock(helpers().mutex);
  std::set<int> pids;
  for (const auto& [pid, exit] : helpers().exits) {
    if (!exit) pids.insert(pid);
  }
  return pids;
}

void wait_for(int pid) { waitpid(pid, nullptr, 0); }

bool has_ended(int pid) {
  siginfo_t info{};
  return waitid(P_PID, pid, &info, WEXITED | WNOHANG | WNOWAIT | __WALL) != 0 || info.si_pid != 0;
}

bool has_children() {
  siginfo_t info{};
  return waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT | __WALL) == 0;
}

}  // namespace onward::os
