#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <string>

#include "base/text.h"
#include "base/units.h"
#include "os/environment.h"

namespace onward::os {

constexpr const char* kOwnProgram = "/proc/self/exe";

// How a child process is tied to this one.
enum class ChildKind {
  trial,      // it has a process group of its own, and is killed if this process dies
  companion,  // it shares this process's group and terminal, and is killed if this process dies
  daemon,     // it has a session of its own, and outlives this process
};

// Describes a child process to start. `argv` and `environment` are required.
struct Launch {
  static constexpr int kNowhere = -1;  // connects the stream to /dev/null

  Strings argv;
  const Environment* environment = nullptr;
  std::string directory;  // its working folder; if empty, that of this process
  int stdout_fd = kNowhere;
  int stderr_fd = kNowhere;
  int stdin_fd = kNowhere;
  std::string program;  // the file to run; if empty, argv[0], looked up in the environment's PATH
  ChildKind tie = ChildKind::trial;
  std::vector<uint32_t> cpus;  // the CPUs to pin it to; if empty, those of this process
  int cgroup_entrance = -1;    // an open cgroup.procs file of the cgroup that it joins, or -1
  // A helper works for Onward and is no part of a trial, so only a reap() that names its pid collects it.
  bool is_helper = false;
};

// The result of trying to start a child process.
struct Spawned {
  int pid = 0;           // 0 if it could not start
  Instant at{};          // when it called exec
  std::string refusal;   // why it could not start
  int shell_code = 0;    // the exit code that a shell gives for that: 126 or 127
  bool is_warm = false;  // it is a fork of a process that was ready, and not a new program
};

// Starts a child, and returns once it has called exec or failed to. Call it from the main thread, because the
// kernel kills the child when the thread that started it ends.
Spawned spawn(const Launch& launch);
// Does the same as spawn. If the child cannot start, it tries again with `fallback_argv`, if that gives any.
Spawned spawn_or(Launch launch, const std::function<std::optional<Strings>()>& fallback_argv);

// Runs `body` in a fork of this process, which must have no other thread, and returns its pid. The fork exits
// with the result of `body`, and gets `signal` if this process dies.
int fork_and_run(int signal, const std::function<int()>& body);

// Returns a text such as "exit code 3" or "killed by SIGSEGV".
std::string describe_exit(std::optional<int> code, std::optional<int> signal);

// The CPU time and the peak memory of processes that have ended.
struct Usage {
  Duration user{};
  Duration system{};
  uint64_t max_rss_bytes = 0;  // of the largest single process

  // Adds the times of `other`, and keeps the larger peak.
  void add(const Usage& other);
};

// How a child ended. Exactly one of `code` and `signal` is set.
struct ChildExit {
  int pid = 0;
  std::optional<int> code;
  std::optional<int> signal;
  Usage usage;
};

constexpr int kAnyChild = -1;

// Collects the child with this pid, or kAnyChild, if it has ended. It never waits, and any thread may call
// it.
std::optional<ChildExit> reap(int pid);
// Kills a helper's process group, and does not wait: a process that is stuck in a driver does not die.
void abandon_helper(int pid);
// Returns the pids of the helpers that have not been seen to end.
std::set<int> running_helpers();
// Blocks until the child has ended, and discards its exit status.
void wait_for(int pid);
// Returns whether this child has ended, without collecting it.
bool has_ended(int pid);
// Returns whether this process has any child, running or not yet reaped.
bool has_children();

}  // namespace onward::os
