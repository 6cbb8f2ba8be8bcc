#pragma once

#include <optional>
#include <string>

#include "os/fd.h"
#include "os/spawn.h"

namespace onward::os {

// A short command that runs while we do other things. It is killed if it is dropped.
class AsyncSubprocess {
 public:
  struct Result {
    std::optional<int> code;  // absent if it was killed, or overran
    std::string out;
    std::string err;
  };

  AsyncSubprocess(Launch launch, Duration limit);
  AsyncSubprocess(const AsyncSubprocess&) = delete;
  AsyncSubprocess& operator=(const AsyncSubprocess&) = delete;
  ~AsyncSubprocess();

  // Null while it runs. It blocks once its pipes are full, so ask often.
  const Result* result();
  const Result& wait();

 private:
  void drain();

  Pipe out_;
  Pipe err_;
  int pid_ = 0;
  Instant deadline_;
  Result result_;
};

// The standard output of a short command, if it succeeds in time.
std::optional<std::string> output_of(const Strings& argv, const std::string& directory, Duration limit,
                                     const std::string& program = "");

}  // namespace onward::os
