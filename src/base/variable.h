#pragma once

#include <optional>
#include <string>

namespace onward {

// Of a process's environment. With no value, it is to be unset.
struct Variable {
  std::string name;
  std::optional<std::string> value;

  bool operator==(const Variable&) const = default;
};

}  // namespace onward
