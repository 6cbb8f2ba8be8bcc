#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string>
#include <utility>

namespace onward {

// The exit codes of the `onward` command.
enum class ExitCode {
  ok = 0,
  trials_failed = 1,
  bad_input = 2,
  cannot_go_on = 3,
  work_left = 75,
  interrupted = 130,
};

// The exception for every expected error. It holds a message for the user, and the code with which the
// command exits if nothing catches it.
class Error : public std::runtime_error {
 public:
  Error(ExitCode code, const std::string& message, int error_number = 0)
      : std::runtime_error(message), code_(code), error_number_(error_number) {}
  ExitCode code() const { return code_; }
  // Returns the errno of the system call that failed, or 0.
  int error_number() const { return error_number_; }

 private:
  ExitCode code_;
  int error_number_;
};

// Returns an Error for a mistake in a spec, a flag or an input file.
template <class... Args>
Error bad_input(fmt::format_string<Args...> message, Args&&... args) {
  return {ExitCode::bad_input, fmt::format(message, std::forward<Args>(args)...)};
}

// Returns an Error for a problem with the machine or the run folder, such as a full disk.
template <class... Args>
Error cannot_go_on(fmt::format_string<Args...> message, Args&&... args) {
  return {ExitCode::cannot_go_on, fmt::format(message, std::forward<Args>(args)...)};
}

}  // namespace onward
