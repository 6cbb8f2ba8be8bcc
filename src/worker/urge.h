#pragma once

#include "core/facts.h"

namespace onward {

// A wish that what is running should end.
struct Urge {
  KillReason reason = KillReason::none;
  bool force = false;
  bool only_to_save = false;  // a trial that saves no checkpoints may run on
  bool is_hurried = false;    // SIGKILL will follow soon, and not from us

  Urge for_one_that_cannot_save() const { return only_to_save ? Urge() : *this; }
};

// How the ranks on a trial's other nodes are doing.
enum class Peers : uint8_t { done, running, failed };

}  // namespace onward
