#pragma once

#include "analysis/speedup.h"
#include "report/table.h"

namespace onward {

// With `history`, the geometric means of every time, and not only the latest.
Value speedups_as_value(const Speedups& speedups, bool history);
// Both lists in one table, told apart by `kind`.
Table full_speedup_table(const Speedups& speedups, bool history);

// For people: a line for each workload, and a column for each variant; and a line for each time.
Table workload_table(const Speedups& speedups, const SpeedupQuestion& question);
Table history_table(const Speedups& speedups, const SpeedupQuestion& question);

}  // namespace onward
