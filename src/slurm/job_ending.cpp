#include "slurm/job_ending.h"

#include <algorithm>
#include <array>

#include "diagnosis/logs/log_diagnosis.h"

namespace onward {
namespace {

struct KnownEnding {
  std::string_view state;
  std::string_view in_log;
  JobEndReason reason;
  std::string_view explanation;
};

// The first entry that matches decides. The log is matched too, because a requeued job has lost the state
// that says why it ended.
constexpr std::array kKnownEndings{
    KnownEnding{"NODE_FAIL", "DUE TO NODE FAILURE", JobEndReason::node_failed, "lost its node"},
    KnownEnding{"TIMEOUT", "DUE TO TIME LIMIT", JobEndReason::ended_by_slurm, "reached its time limit"},
    KnownEnding{"PREEMPTED", "DUE TO PREEMPTION", JobEndReason::ended_by_slurm, "was preempted"},
    KnownEnding{"REQUEUED", "DUE TO JOB REQUEUE", JobEndReason::ended_by_slurm, "was requeued"},
    KnownEnding{"", "xceeded job memory limit", JobEndReason::out_of_memory, "ran out of memory"},
    KnownEnding{"CANCELLED", " CANCELLED AT ", JobEndReason::ended_by_slurm, "was cancelled"},
    KnownEnding{"OUT_OF_MEMORY", "kill event", JobEndReason::out_of_memory, "ran out of memory"},
    KnownEnding{"DEADLINE", "DUE TO DEADLINE", JobEndReason::ended_by_slurm, "reached its deadline"},
};

}  // namespace

WorkerEnding explain_job(std::string_view job, std::string_view state, std::string_view log) {
  const auto* known = std::ranges::find_if(kKnownEndings, [&](const KnownEnding& candidate) {
    return (!state.empty() && state == candidate.state) || contains(log, candidate.in_log);
  });
  if (known != kKnownEndings.end()) {
    return {known->reason, "", fmt::format("Slurm job {} {}", job, known->explanation)};
  }
  const std::string last_line = diagnose({{std::string(log)}}, {}, true).line;
  return {.explanation = fmt::format("Slurm job {} ended{}{}{}{}", job, state.empty() ? "" : " as ", state,
                                     last_line.empty() ? "" : ": ", last_line)};
}

}  // namespace onward
