#pragma once

#include "model/capacity.h"
#include "model/events.h"
#include "model/state.h"

namespace onward {

// How often a trial may lose its worker, or end in any way if it saves checkpoints, without a new checkpoint.
// Without a bound, one that takes its worker down, or never gets as far as saving, would keep the run going
// for ever.
constexpr uint32_t kMaxLosses = 20;
// The same for faults of the infrastructure.
constexpr uint32_t kMaxFaultRetries = 5;
// The same for its job's time limit, where a slow start has left it less than a whole job each time.
constexpr uint32_t kMaxCuts = 3;
// How often it may ignore its checkpoint.
constexpr uint32_t kMaxFreshStarts = 3;

Status classify(const AttemptResult& result);

// For an attempt whose job has ended under it.
void blame_job(const WorkerEnding& ending, AttemptResult& result);

// Judges the attempt that `trial` has in hand, and decides whether the trial goes again.
Ended judge_attempt(const Trial& trial, Status status, AttemptResult result);

// How long to wait before the next attempt of a trial whose last was ended by a fault.
Duration back_off(const Trial& trial);

// How the next attempt must be isolated, if the trial has run out of memory before.
Isolation isolation_for(const Trial& trial);

}  // namespace onward
