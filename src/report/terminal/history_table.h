#pragma once

#include "analysis/history.h"
#include "report/table.h"

namespace onward {

// Returns a row with every field for each change, the unconfirmed ones first. It has its columns even if it
// has no rows.
Table full_change_table(const History& history);

// Returns the same changes in brief, for people.
Table brief_change_table(const History& history);

// Returns a row for each point of each series.
Table point_table(const History& history);

}  // namespace onward
