#include "os/background_fork.h"

#include <sys/wait.h>
#include <unistd.h>

#include <array>

namespace onward::os {

std::optional<int> BackgroundFork::fork_and_wait() {
  auto [ours, theirs] = WakeupSocket::pair();
  const pid_t pid = fork();
  if (pid < 0) throw system_error("start", "a background process");
  if (pid == 0) {
    foreground_ = std::move(theirs);
    return std::nullopt;
  }
  theirs = WakeupSocket();
  for (Poller poller(std::array{ours.fd()}); !ours.answer();) poller.wait_until(kNever);
  if (ours.connected()) return 0;
  int status = 0;
  waitpid(pid, &status, 0);
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

void BackgroundFork::complete(const std::string& log_path) {
  const Fd log = open_to_append(log_path);
  setsid();
  take_standard_input();
  dup2(log.get(), STDOUT_FILENO);
  dup2(log.get(), STDERR_FILENO);
  foreground_.notify();
}

}  // namespace onward::os
