#include "worker/reservation_lock.h"

#include "os/kernel_files.h"
#include "os/processes.h"
#include "os/public_files.h"

namespace onward {
namespace {

// Returns 0 if the process has no parent that this one can see.
int parent_pid_of(int pid) {
  const std::string status = os::read_kernel_file(fmt::format("/proc/{}/status", pid));
  return static_cast<int>(parse_integer(os::labelled_value(status, "PPid")).value_or(0));
}

}  // namespace

ReservationLock ReservationLock::of_local_worker() {
  ReservationLock own;
  own.lock_ = os::inheritable_copy_of_output();
  return own;
}

bool ReservationLock::is_held_for_suspended_run() const {
  return lock_ && os::is_stopped({parent_pid_of(os::own_pid())});
}

Strings enclosing_workers() {
  Strings names;
  // Tools such as tox and sudo clear the environment, but no process can leave its worker's descendants.
  for (int pid = parent_pid_of(os::own_pid()); pid > 0; pid = parent_pid_of(pid)) {
    const std::string command = os::read_kernel_file(fmt::format("/proc/{}/cmdline", pid));
    const auto words = split(command, '\0');
    if (words.size() > 3 && words[0] == "onward" && words[1] == "worker") names.emplace_back(words[3]);
  }
  return names;
}

}  // namespace onward
