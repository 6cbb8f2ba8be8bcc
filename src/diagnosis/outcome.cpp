#include "diagnosis/outcome.h"

#include <fmt/core.h>

#include <algorithm>

namespace onward {
namespace {

// Returns those of the attempt's GPUs that the worker blames, or all of them if it blames none.
std::vector<Gpu> gpus_to_blame(const Attempt& attempt, const AttemptResult& result) {
  std::vector<Gpu> blamed = attempt.allocation().gpus;
  if (!result.failing_gpus.empty()) {
    std::erase_if(blamed, [&](const Gpu& gpu) { return !contains(*result.failing_gpus, gpu.uuid); });
  }
  return blamed;
}

// A trial that breaks one GPU after another is probably at fault itself, and must not take them all out of
// use.
bool has_faulted_elsewhere(const Trial& trial) {
  const Allocation& present = trial.attempts.back().allocation();
  const auto since_reopened = std::span(trial.attempts).subspan(trial.reopened_at);
  return std::ranges::any_of(since_reopened, [&](const Attempt& earlier) {
    const std::vector<Gpu>& had = earlier.allocation().gpus;
    const auto has_again = [&](const Gpu& gpu) {
      return std::ranges::any_of(present.gpus, [&](const Gpu& other) { return other.is(gpu); });
    };
    return earlier.result.cause == Cause::gpu && !had.empty() &&
           (earlier.allocation().node != present.node || std::ranges::none_of(had, has_again));
  });
}

// Returns why the trial must not run again after this attempt, whatever its retries, or nothing if it may.
std::string exhausted_budget(const Trial& trial, const RetryCounts& spent, Status status,
                             const AttemptResult& result) {
  const CheckpointPtr& given = trial.attempts.back().given;
  if (result.started_over && spent.fresh_starts + 1 >= kMaxFreshStarts) {
    return fmt::format(
        "it was given a checkpoint {} times, and each time started again from step 0. Does it load "
        "ONWARD_RESUME_FROM?",
        kMaxFreshStarts);
  }
  if (result.killed == KillReason::time_limit && !trial.attempts.back().has_advanced() &&
      (result.had_whole_job || spent.cuts + 1 >= kMaxCuts)) {
    if (result.cause == Cause::scheduler) {
      return "it can never fit in a new job, since it neither finished nor saved a checkpoint before " +
             *result.evidence;
    }
    return fmt::format(
        "it can never fit in the time limit: with a job to itself, it neither finished nor saved a "
        "checkpoint in {}. Raise slurm.time, or {}",
        format_measured(result.duration()),
        result.could_save ? "have it save sooner" : "give the spec 'steps', so that it is asked to save");
  }
  if ((result.could_save || given) && spent.attempts + 1 >= kMaxLosses) {
    return fmt::format(
        "{} attempts in a row ended with no new checkpoint{}, so it cannot advance; have it save more often. "
        "The last: {}",
        kMaxLosses, given ? fmt::format(" after step {}", given->step) : "", *result.evidence);
  }
  if (is_loss(status, result) && spent.losses + 1 >= kMaxLosses) {
    return fmt::format("its worker was killed {} times with no new checkpoint; {}", kMaxLosses,
                       result.cause == Cause::scheduler ? "the last: " + *result.evidence
                                                        : "does the trial kill its parent?");
  }
  if (is_fault(status, result) && spent.faults >= kMaxFaultRetries) {
    return fmt::format("{} faults of the infrastructure{}, the last: {}", spent.faults + 1,
                       result.could_save ? " with no new checkpoint" : "", *result.evidence);
  }
  return "";
}

}  // namespace

Status classify(const AttemptResult& result) {
  if (result.cause == Cause::gpu && !result.declared) return Status::interrupted;
  switch (result.killed) {
    case KillReason::timeout:
      return Status::timeout;
    case KillReason::stall:
      return Status::stalled;
    case KillReason::memory:
      return Status::oom;
    case KillReason::cancel:
      return Status::cancelled;
    case KillReason::stop:
    case KillReason::shutdown:
    case KillReason::time_limit:
      return Status::interrupted;
    case KillReason::pause:
      return Status::paused;
    case KillReason::none:
      break;
  }
  if (result.declared) return *result.declared;
  if (result.wall && result.exit_code == 0) return Status::ok;
  if (is_out_of_memory(result.cause)) return Status::oom;
  return is_infrastructure(result.cause) ? Status::interrupted : Status::failed;
}

void blame_job(const WorkerEnding& ending, AttemptResult& result) {
  if (!ending.explanation.empty()) result.evidence = ending.explanation;
  if (ending.reason == JobEndReason::none) return;
  const bool is_memory = ending.reason == JobEndReason::out_of_memory;
  result.killed = is_memory                                   ? KillReason::memory
                  : ending.reason == JobEndReason::over_limit ? KillReason::time_limit
                                                              : KillReason::shutdown;
  result.cause = is_memory ? Cause::host_memory : Cause::scheduler;
}

Ended judge_attempt(const Trial& trial, Status status, AttemptResult result) {
  const Attempt& attempt = trial.attempts.back();
  // A loss at a rung holds even if the command ends in some other way before it can be stopped.
  const bool was_halted = status == Status::cancelled || (trial.has_lost_at_rung() && result.wall);
  if (const std::optional<Halted>& halt = trial.tuning().halt; halt && was_halted && !trial.cancelling) {
    status = halt->status;
    result.evidence = halt->reason;
    result.killed = status == Status::paused ? KillReason::pause : KillReason::cancel;
  }
  // The journal knows of no such decision, so it came from a coordinator that has been replaced.
  if (status == Status::cancelled && !trial.cancelling) {
    status = Status::interrupted;
    result.killed = KillReason::shutdown;
    result.evidence = "a coordinator that no longer owned the run ended it";
  }
  RetryCounts spent = trial.retry_counts();
  const bool has_advanced = attempt.has_advanced() && !result.started_over;
  if (has_advanced) spent.losses = spent.faults = spent.cuts = spent.attempts = 0;
  Ended ended{trial.def.id, static_cast<uint32_t>(trial.attempts.size()), status,
              is_finished(status) || status == Status::paused ? status : Status::pending};
  const bool has_retry =
      (is_failure(status) && status != Status::diverged && spent.failures < attempt.retries.failure) ||
      (status == Status::oom && spent.ooms < attempt.retries.oom) || is_oom_on_filled_gpu(status, result);
  if (has_retry || (status == Status::ok && trial.extended_to > attempt.budget.steps)) {
    ended.trial_status = Status::pending;
  }

  if (!result.failing_gpus.empty()) ended.faulty_gpus = gpus_to_blame(attempt, result);
  const bool blames_gpu = is_fault(status, result) && result.cause == Cause::gpu;
  const bool is_second_gpu = blames_gpu && result.failing_gpus.empty() && has_faulted_elsewhere(trial);
  if (blames_gpu && !is_second_gpu) ended.faulty_gpus = gpus_to_blame(attempt, result);

  const std::string why =
      is_second_gpu ? "a fault on a second GPU, so the trial is the likelier cause: " + *result.evidence
                    : exhausted_budget(trial, spent, status, result);
  if (!is_finished(ended.trial_status) && !why.empty()) {
    ended.trial_status = Status::failed;
    result.evidence = why;
  }
  ended.result = std::move(result);
  return ended;
}

Duration back_off(const Trial& trial) {
  constexpr Duration kFirst = std::chrono::milliseconds(500);
  return kFirst * (1U << (std::clamp(trial.retry_counts().faults, 1U, kMaxFaultRetries) - 1));
}

Isolation isolation_for(const Trial& trial) {
  Isolation isolation = Isolation::no;
  for (const Attempt& attempt : std::span(trial.attempts).subspan(trial.reopened_at)) {
    if (attempt.status != Status::oom) continue;
    const bool on_device = attempt.result.cause != Cause::host_memory && !attempt.allocation().gpus.empty();
    isolation = std::max(isolation, on_device ? Isolation::on_device : Isolation::on_host);
  }
  return isolation;
}

}  // namespace onward
