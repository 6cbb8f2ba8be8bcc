#pragma once

#include "model/attempt_result.h"

// Finds the cause of an attempt's ending in the log of its `before` hook, which also holds the output of any
// server that the hook started in the background.
namespace onward {

// Returns the facts of an attempt whose `before` ended as `hook` did, so that its command never ran.
AttemptResult explain_failed_before(const AttemptResult& hook, const std::string& log);

struct ServerState {
  std::string log;
  uint64_t log_bytes_at_start = 0;  // when the command started
  bool is_running = false;          // some process of `before` has outlived the command
};

// Call it when the command has ended. If the server ran out of memory and the command only suffered from
// that, it makes this the cause in `result`.
void blame_server(const ServerState& server, AttemptResult& result);

}  // namespace onward
