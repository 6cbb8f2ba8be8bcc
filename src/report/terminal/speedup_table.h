#pragma once

#include "analysis/speedup.h"
#include "report/table.h"

namespace onward {

// Returns the JSON of `onward speedup`: the speedup of each workload, and each variant's geometric mean. With
// `history`, it has the geometric means of every date and not only the latest.
Value speedups_as_value(const Speedups& speedups, bool history);
// Returns the same two lists as one table for CSV, in which the column `kind` tells them apart.
Table full_speedup_table(const Speedups& speedups, bool history);

// Returns a table for people, with a row for each workload and a column for each variant.
Table workload_table(const Speedups& speedups, const SpeedupQuestion& question);
// Returns a table for people, with a row for each variant at each date.
Table history_table(const Speedups& speedups, const SpeedupQuestion& question);

}  // namespace onward
