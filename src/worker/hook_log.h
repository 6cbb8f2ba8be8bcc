#pragma once

#include "model/attempt_result.h"

// Finds the cause of an attempt's ending in the log of its `before` hook, which also holds the output of any
// server that the hook started in the background.
namespace onward {

// Returns the result of an attempt whose command never ran, because its `before` hook ended as `hook` says.
// `log` is the path of the hooks' log.
AttemptResult explain_failed_before(const AttemptResult& hook, const std::string& log);

// What is known, when the command has ended, of a server that the `before` hook may have started.
struct ServerState {
  std::string log;                  // the path of the hooks' log
  uint64_t log_bytes_at_start = 0;  // its length when the command started
  bool is_running = false;          // some process of `before` has outlived the command
};

// Makes `result` an out-of-memory if the server ran out of memory and the command only suffered from that.
// Call it when the command has ended.
void blame_server(const ServerState& server, AttemptResult& result);

}  // namespace onward
