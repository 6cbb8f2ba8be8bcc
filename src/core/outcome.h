#pragma once

#include "core/capacity.h"
#include "core/events.h"
#include "core/state.h"

namespace onward {

// How often a trial may lose its worker, or end in any way if it saves checkpoints, without a new checkpoint.
// Without a bound, one that takes its worker down, or never gets as far as saving, would keep the run going
// for ever.
constexpr uint32_t kMostLosses = 20;
// The same for faults of the infrastructure.
constexpr uint32_t kMostFaultRetries = 5;
// The same for its job's time limit, where a slow start has left it less than a whole job each time.
constexpr uint32_t kMostCuts = 3;
// How often it may ignore its checkpoint.
constexpr uint32_t kMostFreshStarts = 3;

Status classify(const Facts& facts);

// For an attempt whose job has ended under it.
void blame_job(const Ending& ending, Facts& facts);

// Judges the attempt that `trial` has in hand, and decides whether the trial goes again.
Ended conclude(const Trial& trial, Status status, Facts facts);

// How long to wait before the next attempt of a trial whose last was ended by a fault.
Duration back_off(const Trial& trial);

// How the next attempt must be isolated, if the trial has run out of memory before.
Alone isolation_for(const Trial& trial);

}  // namespace onward
