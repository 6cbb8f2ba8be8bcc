#pragma once

#include "model/capacity.h"
#include "model/events.h"
#include "model/state.h"

// Decides an attempt's status, and whether its trial runs again. These are pure functions.
namespace onward {

// A trial fails once this many attempts have lost their worker with no new checkpoint. If it saves
// checkpoints, attempts that end in any way count. Without a bound, a trial that kills its worker, or never
// gets as far as saving, would keep the run going for ever.
constexpr uint32_t kMaxLosses = 20;
// A trial is retried this many times after faults of the infrastructure, with no new checkpoint.
constexpr uint32_t kMaxFaultRetries = 5;
// A trial fails once its job's time limit has ended this many attempts with no new checkpoint.
constexpr uint32_t kMaxCuts = 3;
// A trial fails once it has ignored its checkpoint and started from step 0 this many times.
constexpr uint32_t kMaxFreshStarts = 3;

// Returns the status of an attempt, from what its worker observed.
Status classify(const AttemptResult& result);

// Records in `result` why the job that ran the attempt ended, if the cluster gave a reason.
void blame_job(const WorkerEnding& ending, AttemptResult& result);

// Returns the event that ends the trial's current attempt. It holds the trial's new status, which is
// `pending` if the trial runs again.
Ended judge_attempt(const Trial& trial, Status status, AttemptResult result);

// Returns how long to wait before the next attempt of a trial whose last one was ended by a fault.
Duration back_off(const Trial& trial);

// Returns what the next attempt must have to itself, which is nothing unless the trial has run out of memory.
Isolation isolation_for(const Trial& trial);

}  // namespace onward
