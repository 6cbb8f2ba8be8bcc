#pragma once

#include <optional>
#include <string_view>

#include "base/status.h"

// Recognises the ways in which programs say that memory ran out, and which memory they mean.
namespace onward {

// Says which memory ran out.
struct MemoryShortage {
  Cause cause;      // device_memory or host_memory
  bool is_assumed;  // the line does not say which memory, so `cause` is the host's
};

// Returns the shortage that `line` reports as a fact. A guess or a denial reports none.
std::optional<MemoryShortage> memory_shortage_in(std::string_view line);

// Returns false if no line of the text can report an out-of-memory. It is much quicker than the full test.
bool may_mention_oom(std::string_view text);

}  // namespace onward
