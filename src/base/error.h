#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string>
#include <utility>

namespace onward {

enum class ExitCode {
  ok = 0,
  trials_failed = 1,
  bad_input = 2,
  cannot_go_on = 3,
  work_left = 75,
  interrupted = 130,
};

// The one way to report an error: a message for the user, and the exit code that it earns.
class Error : public std::runtime_error {
 public:
  Error(ExitCode code, const std::string& message, int error_number = 0)
      : std::runtime_error(message), code_(code), error_number_(error_number) {}
  ExitCode code() const { return code_; }
  // The errno of the system call that failed, or 0.
  int error_number() const { return error_number_; }

 private:
  ExitCode code_;
  int error_number_;
};

template <class... Args>
Error bad_input(fmt::format_string<Args...> message, Args&&... args) {
  return {ExitCode::bad_input, fmt::format(message, std::forward<Args>(args)...)};
}

template <class... Args>
Error cannot_go_on(fmt::format_string<Args...> message, Args&&... args) {
  return {ExitCode::cannot_go_on, fmt::format(message, std::forward<Args>(args)...)};
}

}  // namespace onward
