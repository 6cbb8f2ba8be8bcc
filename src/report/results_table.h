#pragma once

#include "analysis/legend.h"
#include "analysis/row.h"
#include "report/table.h"

namespace onward {

// Every field, for programs.
Table full_table(const std::vector<Row>& rows);

// A trial's own metrics matter most, and what comes last is the first to go on a narrow terminal.
Strings by_interest(Strings metrics);

// For people: only what tells the rows apart. Parameters that all rows share go in the heading.
Table brief_table(const std::vector<Row>& rows, const Legend& legend);

}  // namespace onward
