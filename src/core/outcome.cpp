#include "core/outcome.h"

#include <fmt/core.h>

#include <algorithm>

namespace onward {
namespace {

// Of an attempt's GPUs, those that NVML blames; or all, if it blames none.
std::vector<Gpu> suspects_of(const Attempt& attempt, const Facts& facts) {
  std::vector<Gpu> suspects = attempt.grant().gpus;
  if (!facts.failing_gpus.empty()) {
    std::erase_if(suspects, [&](const Gpu& gpu) { return !contains(facts.failing_gpus, gpu.uuid); });
  }
  return suspects;
}

// A trial that breaks one GPU after another is the more likely fault, and must not take them all out of use.
bool has_faulted_elsewhere(const Trial& trial) {
  const std::vector<Gpu>& present = trial.attempts.back().grant().gpus;
  const auto since_reopened = std::span(trial.attempts).subspan(trial.reopened_at);
  return std::ranges::any_of(since_reopened, [&](const Attempt& earlier) {
    const std::vector<Gpu>& had = earlier.grant().gpus;
    return earlier.facts.cause == Cause::gpu && !had.empty() &&
           std::ranges::none_of(had, [&](const Gpu& gpu) {
             return std::ranges::any_of(present, [&](const Gpu& p) { return p.is(gpu); });
           });
  });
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
      return Status::interrupted;
    case KillReason::none:
      break;
  }
  if (facts.declared) return *facts.declared;
  if (facts.wall && facts.exit_code == 0) return Status::ok;
  if (is_out_of_memory(facts.cause)) return Status::oom;
  return is_infrastructure(facts.cause) ? Status::interrupted : Status::failed;
}

Ended conclude(const Trial& trial, Status status, Facts facts) {
  const Attempt& attempt = trial.attempts.back();
  const Tally spent = trial.tally();
  Ended ended{trial.def.id, static_cast<uint32_t>(trial.attempts.size()), status,
              is_finished(status) ? status : Status::pending};
  const auto give_up = [&](std::string evidence) {
    ended.trial_status = Status::failed;
    facts.evidence = std::move(evidence);
  };
  if (is_failure(status) && status != Status::diverged && spent.failures < attempt.retries.failure) {
    ended.trial_status = Status::pending;
  }
  if (status == Status::oom && spent.ooms < attempt.retries.oom) ended.trial_status = Status::pending;
  if (is_loss(status, facts) && spent.losses + 1 >= kMostLosses) {
    give_up(fmt::format("its worker was killed {} times; does the trial kill its parent?", kMostLosses));
  }
  if (!facts.failing_gpus.empty()) ended.faulty_gpus = suspects_of(attempt, facts);
  if (is_fault(status, facts)) {
    if (facts.cause == Cause::gpu && facts.failing_gpus.empty() && has_faulted_elsewhere(trial)) {
      give_up("a fault on a second GPU, so the trial is the likelier cause: " + facts.evidence);
    } else if (facts.cause == Cause::gpu) {
      ended.faulty_gpus = suspects_of(attempt, facts);
    }
    if (spent.faults >= kMostFaultRetries) {
      give_up(fmt::format("{} faults of the infrastructure, the last: {}", spent.faults + 1, facts.evidence));
    }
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
