#pragma once

#include "model/attempt_result.h"

namespace onward {

// A wish that what is running should end.
struct TerminationRequest {
  KillReason reason = KillReason::none;
  bool force = false;
  bool only_to_save = false;  // a trial that saves no checkpoints may run on
  bool is_hurried = false;    // SIGKILL will follow soon, and not from us

  TerminationRequest for_one_that_cannot_save() const { return only_to_save ? TerminationRequest() : *this; }
};

// How the ranks on a trial's other nodes are doing.
enum class Peers : uint8_t { done, running, failed };

}  // namespace onward
