#pragma once

#include "model/attempt_result.h"

namespace onward {

// A request to end the running attempt. With no `reason`, it requests nothing.
struct TerminationRequest {
  KillReason reason = KillReason::none;
  bool force = false;         // send SIGKILL at once
  bool only_to_save = false;  // a trial that saves no checkpoints may keep running
  bool is_hurried = false;    // something else, such as Slurm, will soon send SIGKILL

  // Returns the request as it applies to a process that cannot save a checkpoint.
  TerminationRequest unless_only_to_save() const { return only_to_save ? TerminationRequest() : *this; }
};

// The state of the ranks on a trial's other nodes. A trial on one node has none, so they are `done`.
enum class Peers : uint8_t { done, running, failed };

}  // namespace onward
