#include "core/outcome.h"

#include <fmt/core.h>

#include <algorithm>

namespace onward {
namespace {

// Of an attempt's GPUs, those that NVML blames; or all, if it blames none.
std::vector<Gpu> suspects_of(const Attempt& attempt, const Facts& facts) {
  std::vector<Gpu> suspects = attempt.grant().gpus;
  if (!facts.failing_gpus.empty()) {
    std::erase_if(suspects, [&](const Gpu& gpu) { return !contains(*facts.failing_gpus, gpu.uuid); });
  }
  return suspects;
}

// A trial that breaks one GPU after another is the more likely fault, and must not take them all out of use.
bool has_faulted_elsewhere(const Trial& trial) {
  const Grant& present = trial.attempts.back().grant();
  const auto since_reopened = std::span(trial.attempts).subspan(trial.reopened_at);
  return std::ranges::any_of(since_reopened, [&](const Attempt& earlier) {
    const std::vector<Gpu>& had = earlier.grant().gpus;
    const auto has_again = [&](const Gpu& gpu) {
      return std::ranges::any_of(present.gpus, [&](const Gpu& other) { return other.is(gpu); });
    };
    return earlier.facts.cause == Cause::gpu && !had.empty() &&
           (earlier.grant().node != present.node || std::ranges::none_of(had, has_again));
  });
}

// Why the trial must not go again after this attempt, whatever its retries. Empty if it may.
std::string spent_budget(const Trial& trial, const Tally& spent, Status status, const Facts& facts) {
  const SavePtr& given = trial.attempts.back().given;
  if (facts.started_over && spent.fresh_starts + 1 >= kMostFreshStarts) {
    return fmt::format(
        "it was given a checkpoint {} times, and each time started again from step 0. Does it load "
        "ONWARD_RESUME_FROM?",
        kMostFreshStarts);
  }
  if (facts.killed == KillReason::time_limit && !trial.attempts.back().has_advanced() &&
      (facts.had_whole_job || spent.cuts + 1 >= kMostCuts)) {
    return fmt::format(
        "it can never fit in the time limit: with a job to itself, it neither finished nor saved a "
        "checkpoint in {}. Raise slurm.time, or {}",
        format_measured(facts.duration()),
        facts.could_save ? "have it save sooner" : "give the spec 'steps', so that it is asked to save");
  }
  if ((facts.could_save || given) && spent.attempts + 1 >= kMostLosses) {
    return fmt::format(
        "{} attempts in a row ended with no new checkpoint{}, so it cannot advance; have it save more often. "
        "The last: {}",
        kMostLosses, given ? fmt::format(" after step {}", given->step) : "", facts.evidence);
  }
  if (is_loss(status, facts) && spent.losses + 1 >= kMostLosses) {
    return fmt::format(
        "its worker was killed {} times with no new checkpoint; {}", kMostLosses,
        facts.cause == Cause::scheduler ? "the last: " + facts.evidence : "does the trial kill its parent?");
  }
  if (is_fault(status, facts) && spent.faults >= kMostFaultRetries) {
    return fmt::format("{} faults of the infrastructure{}, the last: {}", spent.faults + 1,
                       facts.could_save ? " with no new checkpoint" : "", facts.evidence);
  }
  return "";
}

}  // namespace

Status classify(const Facts& facts) {
  if (facts.cause == Cause::gpu && !facts.declared) return Status::interrupted;
  switch (facts.killed) {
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
  if (facts.declared) return *facts.declared;
  if (facts.wall && facts.exit_code == 0) return Status::ok;
  if (is_out_of_memory(facts.cause)) return Status::oom;
  return is_infrastructure(facts.cause) ? Status::interrupted : Status::failed;
}

void blame_job(const Ending& ending, Facts& facts) {
  if (!ending.words.empty()) facts.evidence = ending.words;
  if (ending.fate == Fate::none) return;
  const bool is_memory = ending.fate == Fate::out_of_memory;
  facts.killed = is_memory ? KillReason::memory : KillReason::shutdown;
  facts.cause = is_memory ? Cause::host_memory : Cause::scheduler;
}

Ended conclude(const Trial& trial, Status status, Facts facts) {
  const Attempt& attempt = trial.attempts.back();
  // A verdict on a trial's last step holds even if the trial exits before it arrives.
  const bool was_halted = status == Status::cancelled || (status == Status::ok && facts.ended_at_rung);
  if (const std::optional<Halted>& halt = trial.tuning().halt; halt && was_halted && !trial.cancelling) {
    status = halt->status;
    facts.evidence = halt->reason;
    facts.killed = status == Status::paused ? KillReason::pause : KillReason::cancel;
  }
  // The journal knows of no such decision, so it was a zombie's.
  if (status == Status::cancelled && !trial.cancelling) {
    status = Status::interrupted;
    facts.killed = KillReason::shutdown;
    facts.evidence = "a coordinator that no longer owned the run ended it";
  }
  Tally spent = trial.tally();
  const bool has_advanced = attempt.has_advanced() && !facts.started_over;
  if (has_advanced) spent.losses = spent.faults = spent.cuts = spent.attempts = 0;
  Ended ended{trial.def.id, static_cast<uint32_t>(trial.attempts.size()), status,
              is_finished(status) || status == Status::paused ? status : Status::pending};
  const bool has_retry =
      (is_failure(status) && status != Status::diverged && spent.failures < attempt.retries.failure) ||
      (status == Status::oom && spent.ooms < attempt.retries.oom) || is_oom_on_filled_gpu(status, facts);
  if (has_retry || (status == Status::ok && trial.extended_to > attempt.stint.steps)) {
    ended.trial_status = Status::pending;
  }

  if (!facts.failing_gpus.empty()) ended.faulty_gpus = suspects_of(attempt, facts);
  const bool blames_gpu = is_fault(status, facts) && facts.cause == Cause::gpu;
  const bool is_second_gpu = blames_gpu && facts.failing_gpus.empty() && has_faulted_elsewhere(trial);
  if (blames_gpu && !is_second_gpu) ended.faulty_gpus = suspects_of(attempt, facts);

  const std::string why =
      is_second_gpu ? "a fault on a second GPU, so the trial is the likelier cause: " + facts.evidence
                    : spent_budget(trial, spent, status, facts);
  if (!is_finished(ended.trial_status) && !why.empty()) {
    ended.trial_status = Status::failed;
    facts.evidence = why;
  }
  ended.facts = std::move(facts);
  return ended;
}

Duration back_off(const Trial& trial) {
  constexpr Duration kFirst = std::chrono::milliseconds(500);
  return kFirst * (1U << (std::clamp(trial.tally().faults, 1U, kMostFaultRetries) - 1));
}

Alone isolation_for(const Trial& trial) {
  Alone alone = Alone::no;
  for (const Attempt& attempt : std::span(trial.attempts).subspan(trial.reopened_at)) {
    if (attempt.status != Status::oom) continue;
    const bool on_device = attempt.facts.cause != Cause::host_memory && !attempt.grant().gpus.empty();
    alone = std::max(alone, on_device ? Alone::on_device : Alone::on_host);
  }
  return alone;
}

}  // namespace onward
