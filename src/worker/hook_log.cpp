#include "worker/hook_log.h"

#include "base/pattern.h"
#include "diagnosis/logs/log_diagnosis.h"
#include "os/file_system.h"

namespace onward {
namespace {

Diagnosis diagnose_hook_log(const std::string& log) {
  constexpr uint64_t kEnd = 512 * kKiB;
  const uint64_t size = os::disk().size(log).value_or(0);
  return diagnose({{os::disk().read(log, size - std::min(size, kEnd), kEnd).value_or("")}}, {}, false);
}

// A client whose server has died often waits until one of these limits ends it.
bool is_time_limit(KillReason reason) { return reason == KillReason::timeout || reason == KillReason::stall; }

}  // namespace

AttemptResult explain_failed_before(const AttemptResult& hook, const std::string& log) {
  AttemptResult result{.exit_code = hook.exit_code,
                       .signal = hook.signal,
                       .killed = hook.killed,
                       .evidence = "before: " + *hook.evidence};
  if (hook.killed != KillReason::none && !is_time_limit(hook.killed)) return result;
  const Diagnosis diagnosis = diagnose_hook_log(log);
  if (is_out_of_memory(diagnosis.cause) || (diagnosis.cause != Cause::none && !is_time_limit(hook.killed))) {
    result.killed = KillReason::none;
    result.cause = diagnosis.cause;
    result.evidence = "before: " + diagnosis.line;
  }
  return result;
}

void blame_server(const ServerState& server, AttemptResult& result) {
  const bool has_own_cause =
      result.declared || (result.cause != Cause::none && result.cause != Cause::network);
  if (!result.wall || has_own_cause || (result.killed != KillReason::none && !is_time_limit(result.killed))) {
    return;
  }
  const Diagnosis diagnosis = diagnose_hook_log(server.log);
  if (!is_out_of_memory(diagnosis.cause)) return;

  // A `before` may also survive an out-of-memory of its own, which says nothing about the command.
  static const Pattern cannot_reach("(?i)connect|refused|unreachable|empty reply|server");
  const bool came_meanwhile = os::disk().size(server.log) > server.log_bytes_at_start;
  const bool has_failed = result.killed == KillReason::none && result.exit_code != 0;
  // A load generator may exit 0 though every request failed.
  const bool is_to_blame = has_failed ? came_meanwhile || cannot_reach.is_in(*result.evidence)
                                      : came_meanwhile && !server.is_running;
  if (!is_to_blame) return result.add_note("the log of `before` tells of out-of-memory: " + diagnosis.line);
  result.killed = KillReason::none;
  result.declared = Status::oom;
  result.cause = diagnosis.cause;
  result.evidence = "before: " + diagnosis.line;
}

}  // namespace onward
