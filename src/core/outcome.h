#pragma once

#include "core/state.h"

namespace onward {

// How often a trial may lose its worker before it counts as failed. Without a bound, one that takes its
// worker down would keep the run going for ever.
constexpr uint32_t kMostLosses = 20;

Status classify(const Facts& facts);

// Judges the attempt that `trial` has in hand, and decides whether the trial goes again.
Ended conclude(const Trial& trial, Status status, Facts facts);

}  // namespace onward
