#pragma once

#include <optional>
#include <string>

namespace onward {

// An environment variable to set for a new process. With no value, it is to be unset.
struct Variable {
  std::string name;
  std::optional<std::string> value;

  bool operator==(const Variable&) const = default;
};

}  // namespace onward
