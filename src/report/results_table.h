#pragma once

#include "analysis/figures.h"
#include "analysis/row.h"
#include "core/events.h"
#include "report/table.h"

namespace onward {

// Enough of an id to name a trial to `show` and `logs`.
std::string short_id(TrialId id);

// "9f2c41d0 lora model=bert batch=8 (repeat 2)", safe to print.
std::string trial_label(const TrialDef& trial);

// "8 ok, 2 failed"
std::string describe_counts(const StatusCounts& counts);

// Every field, for programs.
Table full_table(const std::vector<Row>& rows);

// A trial's own metrics matter most, and what comes last is the first to go on a narrow terminal.
Strings by_interest(Strings metrics);

// For people: only what tells the rows apart. Parameters that all rows share go in the heading.
Table brief_table(const std::vector<Row>& rows, const Legend& legend);

}  // namespace onward
