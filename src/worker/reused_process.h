#pragma once

#include <utility>

#include "os/line_socket.h"
#include "os/usage_meter.h"
#include "spec/command_builder.h"
#include "worker/memory_limit.h"
#include "worker/output_capture.h"

namespace onward {

// The process of `reuse`, which takes one trial after another. Its standard input is a socket, on which it
// writes a line whenever it is ready, and then reads a line that describes its next trial. docs/warm.md has
// the protocol.
//
// This class only talks to the process. A ProcessTree supervises it, and one thread at a time may call it.
class ReusedProcess {
 public:
  // Starts nothing yet. `launch` must have its arguments and its environment.
  ReusedProcess(const os::Launch& launch, uint64_t memory_bytes, const std::string& cgroup_name);

  // Returns whether the process is alive and ready, and would be started no differently for this launch.
  bool suits(const os::Launch& launch, uint64_t memory_bytes) const;
  // Returns the captures of its standard output and error for one attempt.
  std::vector<OutputCapture> captures(const std::string& stdout_file, const std::string& stderr_file) const;
  // Returns null if it has no limit.
  MemoryLimit* memory() { return memory_ ? &*memory_ : nullptr; }
  // Returns its pid, or 0 before start().
  int pid() const { return pid_; }
  bool is_ready() const { return is_ready_; }

  os::Spawned start(os::Launch launch, const std::function<std::optional<Strings>()>& fallback_argv);
  // Gives the process a trial. It must be ready.
  os::Spawned send_trial(const LaunchContext& context, const std::vector<Variable>& variables);
  // Tells the process that no more trials will come.
  os::Spawned dismiss();

  // Call take_exit_code() when this is readable.
  int fd() const { return socket_.fd(); }
  // Returns the exit code that the process gives its trial, if it has just said that it is ready. It never
  // waits.
  std::optional<int> take_exit_code();
  // Returns the errors that take_exit_code() has read since the last call. They are about the trial before.
  Strings take_teardown_errors() { return std::exchange(teardown_errors_, {}); }
  // Returns whether it has left a trial unread.
  bool has_unread_trial() const { return os::unread_bytes(its_end_.get()) > 0; }
  // Returns what it has used since it was last ready. `reaped` is what the ProcessTree has counted, which is
  // all of the process's life if it has exited.
  os::Usage take_usage(os::Usage reaped);

 private:
  // Returns all that is fixed when the process starts.
  static Strings settings_of(const os::Launch& launch, uint64_t memory_bytes);

  Strings settings_;
  std::optional<MemoryLimit> memory_;
  std::shared_ptr<const os::Pipe> stdout_ = std::make_shared<os::Pipe>();
  std::shared_ptr<const os::Pipe> stderr_ = std::make_shared<os::Pipe>();
  os::LineSocket socket_;
  os::Fd its_end_;
  std::optional<os::UsageMeter> meter_;
  Strings teardown_errors_;
  int pid_ = 0;
  bool is_ready_ = false;
};

}  // namespace onward
