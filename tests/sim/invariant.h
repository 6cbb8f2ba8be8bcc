#pragma once

#include <fmt/core.h>

#include <string>

namespace onward::sim {

// Reports that an invariant does not hold. It is not an Error, so the code under test cannot catch it.
struct Violation {
  std::string what;
};

// Throws a Violation with the message `otherwise`, unless the condition holds.
template <class... Args>
void check(bool holds, fmt::format_string<Args...> otherwise, Args&&... args) {
  if (!holds) throw Violation{fmt::format(otherwise, std::forward<Args>(args)...)};
}

}  // namespace onward::sim
