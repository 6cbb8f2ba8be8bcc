#include "core/outcome.h"

#include <fmt/core.h>

namespace onward {

Status classify(const Facts& facts) {
  switch (facts.killed) {
    case KillReason::timeout:
      return Status::timeout;
    case KillReason::cancel:
      return Status::cancelled;
    case KillReason::stop:
    case KillReason::shutdown:
      return Status::interrupted;
    case KillReason::none:
      break;
  }
  return facts.wall && facts.exit_code == 0 ? Status::ok : Status::failed;
}

Ended conclude(const Trial& trial, Status status, Facts facts) {
  Status then = is_finished(status) ? status : Status::pending;
  if (is_failure(status) && trial.failures < trial.attempts.back().retries) then = Status::pending;
  if ((status == Status::lost || facts.killed == KillReason::shutdown) && trial.losses + 1 >= kMostLosses) {
    then = Status::failed;
    facts.evidence =
        fmt::format("its worker was killed {} times; does the trial kill its parent?", kMostLosses);
  }
  return {trial.def.id, static_cast<uint32_t>(trial.attempts.size()), status, then, std::move(facts)};
}

}  // namespace onward
