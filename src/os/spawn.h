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

// How a child is tied to us.
enum class ChildKind {
  trial,      // it has a process group of its own, and dies with us
  companion,  // it shares our process group, and so our terminal, and dies with us
  daemon,     // it has a session of its own, and outlives us
};

struct Launch {
  static constexpr int kNowhere = -1;  // /dev/null

  Strings argv;
  const Environment* environment = nullptr;
  std::string directory;  // empty: ours
  int stdout_fd = kNowhere;
  int stderr_fd = kNowhere;
  int stdin_fd = kNowhere;
  std::string program;  // empty: argv[0], looked up in the environment's PATH
  ChildKind tie = ChildKind::trial;
  std::vector<uint32_t> cpus;  // to pin it to; empty: ours
  int cgroup_entrance = -1;
  // It works for Onward and is no part of a trial, so only a reap() that names its pid collects it.
  bool is_helper = false;
};

struct Spawned {
  int pid = 0;  // 0 if it could not start
  Instant at{};
  std::string refusal;  // why not
  int shell_code = 0;   // what a shell would exit with for that
};

// Call it from the main thread: the child's fate is tied to the calling thread.
Spawned spawn(const Launch& launch);
// Tries `fallback_argv`, if there is one, when the launch is refused.
Spawned spawn_or(Launch launch, const std::function<std::optional<Strings>()>& fallback_argv);

// Runs `body` in a copy of this process, which must have no other thread. The copy gets `signal` if we die.
int fork_and_run(int signal, const std::function<int()>& body);

// "exit code 3", "killed by SIGSEGV"
std::string describe_exit(std::optional<int> code, std::optional<int> signal);

struct Usage {
  Duration user{};
  Duration system{};
  uint64_t max_rss_bytes = 0;  // of the largest single process

  void add(const Usage& other);
};

struct ChildExit {
  int pid = 0;
  std::optional<int> code;
  std::optional<int> signal;
  Usage usage;
};

constexpr int kAnyChild = -1;

// Collects a child that has ended, without waiting. Any thread may call it.
std::optional<ChildExit> reap(int pid);
// Kills a helper's process group, and does not wait: a process that is stuck in a driver does not die.
void abandon_helper(int pid);
std::set<int> running_helpers();
void wait_for(int pid);
bool has_children();

}  // namespace onward::os
