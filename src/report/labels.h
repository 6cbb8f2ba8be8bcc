#pragma once

#include "analysis/compare.h"
#include "model/events.h"

namespace onward {

// Enough of an id to name a trial to `show` and `logs`.
std::string short_id(TrialId id);

// "9f2c41d0 lora model=bert batch=8 (repeat 2)", safe to print.
std::string trial_label(const TrialDef& trial);

// "8 ok, 2 failed"
std::string describe_counts(const StatusCounts& counts);

// Says how the verdicts of a comparison were reached.
std::string describe_method(const Comparison& comparison);

// Sorts a trial's own metrics before those that Onward measures, and leaves out CPU times. A narrow terminal
// drops the last ones first.
Strings by_interest(Strings metrics);

}  // namespace onward
