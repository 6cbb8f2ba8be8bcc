#pragma once

#include <cstdint>
#include <string>

#include "base/hash.h"

namespace onward {

// Identifies a trial. It is a hash of what the trial runs (see spec/identity.h), and is shown as 16 hex
// digits.
enum class TrialId : uint64_t {};

inline std::string to_string(TrialId id) { return to_hex(static_cast<uint64_t>(id)); }

}  // namespace onward
