#pragma once

#include "os/line_socket.h"
#include "os/spawn.h"
#include "spec/python_command.h"
#include "worker/coordinator_link.h"

namespace onward {

// A child process in which Python has imported a script's libraries, and which forks a process for each
// trial. python/onward/_preload.py is the other side, and describes the messages. Each function waits for the
// answer, and handles the worker's orders meanwhile. Only the worker's main thread may use it.
class WarmPython {
 public:
  // All that is fixed when the process starts, apart from the variables.
  struct Key {
    PythonCommand command;
    Strings preload;
    std::string directory;
    size_t cpus = 0;  // Libraries size their thread pools on import.

    bool operator==(const Key&) const = default;
  };

  // Whether a fork would suit a launch. If not, and no `variable` is the reason, the process is of no more
  // use.
  struct Fit {
    bool suits = false;
    std::string variable;
    bool has_learnt_too_much = false;  // A module that it took over from a trial cannot be forked.
  };

  // Starts the process, and does not wait. `package` is the folder of Onward's Python package. With `learns`,
  // it also imports the parts of its libraries that trials load on demand. `link` must outlive it.
  WarmPython(Key key, const os::Launch& launch, const std::string& package, bool learns,
             CoordinatorLink& link);
  WarmPython(const WarmPython&) = delete;
  WarmPython& operator=(const WarmPython&) = delete;
  ~WarmPython();

  const Key& key() const { return key_; }
  int pid() const { return pid_; }

  // Waits for the imports. Returns why trials must start cold, or an empty string.
  std::string wait_until_ready(Instant deadline);
  Fit check(const os::Launch& launch, Instant deadline);
  // Returns the pid of the trial, which is a child of this process by now, or 0 if the fork failed.
  int fork(const os::Launch& launch);

 private:
  // Returns nothing if the process has died, the deadline has passed, or the attempt is to end.
  std::optional<Fields> receive(Instant deadline);

  Key key_;
  CoordinatorLink& link_;
  os::LineSocket socket_;
  int pid_ = 0;
};

}  // namespace onward
