#include "worker/hook_log.h"

#include "base/pattern.h"
#include "core/diagnosis.h"
#include "os/file_system.h"

namespace onward {
namespace {

Diagnosis diagnose_hook_log(const std::string& log) {
  constexpr uint64_t kEnd = 512 * kKiB;
  const uint64_t size = os::disk().size(log).value_or(0);
  return diagnose({{os::disk().read(log, size - std::min(size, kEnd), kEnd).value_or("")}}, {}, false);
}

// What waits for a server that has died often waits until one of these.
bool is_time_limit(KillReason reason) { return reason == KillReason::timeout || reason == KillReason::stall; }

}  // namespace

Facts explain_failed_before(const Facts& hook, const std::string& log) {
  Facts facts{.exit_code = hook.exit_code,
              .signal = hook.signal,
              .killed = hook.killed,
              .evidence = "before: " + hook.evidence};
  if (hook.killed != KillReason::none && !is_time_limit(hook.killed)) return facts;
  const Diagnosis diagnosis = diagnose_hook_log(log);
  if (is_out_of_memory(diagnosis.cause) || (diagnosis.cause != Cause::none && !is_time_limit(hook.killed))) {
    facts.killed = KillReason::none;
    facts.cause = diagnosis.cause;
    facts.evidence = "before: " + diagnosis.line;
  }
  return facts;
}

void blame_server(const ServerState& server, Facts& facts) {
  const bool has_own_cause = facts.declared || (facts.cause != Cause::none && facts.cause != Cause::network);
  if (!facts.wall || has_own_cause || (facts.killed != KillReason::none && !is_time_limit(facts.killed)))
    return;
  const Diagnosis diagnosis = diagnose_hook_log(server.log);
  if (!is_out_of_memory(diagnosis.cause)) return;

  // A `before` may also survive an out-of-memory of its own, which says nothing about the command.
  static const Pattern cannot_reach("(?i)connect|refused|unreachable|empty reply|server");
  const bool came_meanwhile = os::disk().size(server.log) > server.log_bytes_at_start;
  const bool has_failed = facts.killed == KillReason::none && facts.exit_code != 0;
  // A load generator may exit 0 though every request failed.
  const bool is_to_blame = has_failed ? came_meanwhile || cannot_reach.is_in(facts.evidence)
                                      : came_meanwhile && !server.is_running;
  if (!is_to_blame) return facts.add_note("the log of `before` tells of out-of-memory: " + diagnosis.line);
  facts.killed = KillReason::none;
  facts.declared = Status::oom;
  facts.cause = diagnosis.cause;
  facts.evidence = "before: " + diagnosis.line;
}

}  // namespace onward
