#include "os/limits.h"

#include <cerrno>
#include <system_error>

#include "base/error.h"
#include "base/text.h"
#include "base/units.h"
#include "os/machine.h"

namespace onward::os {

std::string describe_limits_behind(int error_number) {
  std::string text;
  if (const auto files = open_file_limit(); files && error_number == EMFILE) {
    text += fmt::format(" The limit on open files (ulimit -n) is {}: raise it, or lower -j.",
                        with_commas(*files));
  }
  if (const auto processes = process_limit(); processes && error_number == EAGAIN) {
    text += fmt::format(
        " The limit on this user's processes and threads (ulimit -u) is {}: raise it, or lower -j.",
        with_commas(*processes));
  }
  // A thread whose stack cannot be mapped fails with EAGAIN.
  if (const auto bytes = address_space_limit(); bytes && (error_number == ENOMEM || error_number == EAGAIN)) {
    text += fmt::format(" The limit on address space (ulimit -v) is {}: raise it.", format_size(*bytes));
  }
  return text;
}

std::string describe_exception(const std::exception& error) {
  if (dynamic_cast<const Error*>(&error)) return error.what();
  if (dynamic_cast<const std::bad_alloc*>(&error)) {
    return "Onward ran out of memory." + describe_limits_behind(ENOMEM);
  }
  const auto* of_system = dynamic_cast<const std::system_error*>(&error);
  if (of_system && of_system->code() == std::errc::resource_unavailable_try_again) {
    return fmt::format("cannot start a thread: {}.{}", error.what(), describe_limits_behind(EAGAIN));
  }
  return fmt::format("unexpected failure: {}", error.what());
}

}  // namespace onward::os
