#pragma once

#include <cstdint>
#include <string>

#include "base/hash.h"

namespace onward {

enum class TrialId : uint64_t {};

inline std::string to_string(TrialId id) { return to_hex(static_cast<uint64_t>(id)); }

}  // namespace onward
