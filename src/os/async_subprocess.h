#pragma once

#include <optional>
#include <string>

#include "os/fd.h"
#include "os/spawn.h"

namespace onward::os {

// Runs a short helper command, such as squeue or git, without blocking the caller, and captures its output.
// The command is killed at its time limit, or when this object is destroyed. Create it on the main thread, as
// spawn() requires, and use it from one thread at a time.
class AsyncSubprocess {
 public:
  // How the command ended, and what it printed. If it could not start, `err` says why.
  struct Result {
    std::optional<int> code;  // the exit code; absent after a signal or at the time limit
    std::string out;
    std::string err;
  };

  AsyncSubprocess(Launch launch, Duration limit);
  AsyncSubprocess(const AsyncSubprocess&) = delete;
  AsyncSubprocess& operator=(const AsyncSubprocess&) = delete;
  ~AsyncSubprocess();

  // Returns null while the command runs, and never blocks. Call it often: the command stalls when its pipes
  // are full, and only this reads them and enforces the limit.
  const Result* result();
  // Blocks until the command ends or reaches its limit.
  const Result& wait();

 private:
  void drain();

  Pipe out_;
  Pipe err_;
  int pid_ = 0;
  Instant deadline_;
  Result result_;
};

// Returns what a command wrote to stderr or, if it wrote nothing, how it ended.
std::string error_text_of(const AsyncSubprocess::Result& result);
bool is_not_installed(const AsyncSubprocess::Result& result);

// Runs a short command, and returns its standard output if it exits with 0 within `limit`.
std::optional<std::string> output_of(const Strings& argv, const std::string& directory, Duration limit,
                                     const std::string& program = "");

}  // namespace onward::os
