#pragma once

#include <exception>
#include <string>

// Names the resource limit (ulimit) behind an error, since the system's own message does not.
namespace onward::os {

// Returns a sentence, with a space before it, for each limit that is set and can cause this error.
std::string describe_limits_behind(int error_number);

// Returns a message for the user, for an exception of any kind.
std::string describe_exception(const std::exception& error);

}  // namespace onward::os
