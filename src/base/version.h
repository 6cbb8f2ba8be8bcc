#pragma once

#include <cstdint>
#include <string_view>

namespace onward {

// Returns Onward's version, such as "0.1.0".
std::string_view version();

// The version of the run folder's format that this release writes, and the newest that it reads.
constexpr uint32_t kRunFormat = 1;

}  // namespace onward
