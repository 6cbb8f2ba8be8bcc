#include "os/signals.h"

#include <sys/signalfd.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "base/text.h"

namespace onward::os {
namespace {

sigset_t block(std::initializer_list<int> signals) {
  sigset_t set;
  sigemptyset(&set);
  for (const int signal : signals) sigaddset(&set, signal);
  pthread_sigmask(SIG_BLOCK, &set, nullptr);
  return set;
}

}  // namespace

SignalQueue::SignalQueue(std::initializer_list<int> signals) {
  const sigset_t set = block(signals);
  // Children must not inherit an "ignore" for these.
  for (const int signal : signals) std::signal(signal, SIG_DFL);
  fd_ = Fd(signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK));
  if (!fd_) throw system_error("watch", "signals");
}

std::optional<int> SignalQueue::take() {
  signalfd_siginfo info{};
  if (read(fd_.get(), &info, sizeof info) != sizeof info) return std::nullopt;
  return static_cast<int>(info.ssi_signo);
}

void survive_failed_writes() { block({SIGPIPE, SIGXFSZ}); }

void keep_exit_statuses() { std::signal(SIGCHLD, SIG_DFL); }

void reset_ignored_signals() {
  for (int signal = 1; signal < NSIG; ++signal) std::signal(signal, SIG_DFL);
}

std::string signal_name(int signal) {
  // The order is that of Linux on x86 and ARM. glibc has had these names only since 2.32.
  static const auto names = split_words(
      "HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM STKFLT CHLD CONT STOP TSTP TTIN "
      "TTOU URG XCPU XFSZ VTALRM PROF WINCH POLL PWR SYS");
  static_assert(SIGBUS == 7 && SIGUSR1 == 10 && SIGSYS == 31);
  return signal >= 1 && signal <= SIGSYS ? fmt::format("SIG{}", names[signal - 1])
                                         : fmt::format("signal {}", signal);
}

}  // namespace onward::os
