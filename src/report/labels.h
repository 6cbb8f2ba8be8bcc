#pragma once

#include "core/events.h"

namespace onward {

// Enough of an id to name a trial to `show` and `logs`.
std::string short_id(TrialId id);

// "9f2c41d0 lora model=bert batch=8 (repeat 2)", safe to print.
std::string trial_label(const TrialDef& trial);

// "8 ok, 2 failed"
std::string describe_counts(const StatusCounts& counts);

}  // namespace onward
