#pragma once

#include "analysis/compare.h"
#include "model/events.h"

namespace onward {

// Returns the first eight digits of an id, which are enough for `show` and `logs`.
std::string short_id(TrialId id);

// Returns a label such as "9f2c41d0 lora model=bert batch=8 (repeat 2)", which is safe to print.
std::string trial_label(const TrialDef& trial);

// Returns a text such as "8 ok, 2 failed".
std::string describe_counts(const StatusCounts& counts);

// Returns a text such as "+12.5%".
std::string describe_change(double change);
// Returns a sentence such as "Geometric mean of wall_s: +3.1% over 12 of 84 cells."
std::string describe_overall(const OverallChange& overall);
// Returns a sentence that says how the verdicts of a comparison were reached.
std::string describe_method(const Comparison& comparison);

// Sorts a trial's own metrics before those that Onward measures, and leaves out CPU times. A narrow terminal
// drops the last ones first.
Strings by_interest(Strings metrics);

}  // namespace onward
