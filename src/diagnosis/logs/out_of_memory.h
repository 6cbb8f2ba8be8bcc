#pragma once

#include <optional>
#include <string_view>

#include "base/status.h"

// Recognises the ways in which programs say that memory ran out, and tells which memory they mean.
namespace onward {

struct MemoryShortage {
  Cause cause;      // device_memory or host_memory
  bool is_assumed;  // the line does not say which memory, so `cause` is the host's
};

// Returns the shortage that `line` reports as a fact. A guess or a denial reports none.
std::optional<MemoryShortage> memory_shortage_in(std::string_view line);

// A quick test, which is false for most logs, of whether any line could tell of out-of-memory.
bool may_mention_oom(std::string_view text);

}  // namespace onward
