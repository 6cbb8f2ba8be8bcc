#pragma once

#include "analysis/best_trial.h"
#include "report/table.h"

// The output of `onward best` in each format.
namespace onward {

// Returns the winner's row with its checkpoint, its cell's statistics and `warnings`, for JSON.
Value best_as_value(const BestTrial& best, const Strings& warnings);

// Returns the same without the warnings, as a table of one row for CSV.
Table full_best_table(std::span<const BestTrial> list);
// Returns the table of `best --top` and `best --per` for people. Neither function takes an empty list.
Table brief_best_list(std::span<const BestTrial> list, const MetricCatalog& catalog);

// Returns the winner's row for people, under a heading that says what it won by.
Table brief_best_table(const BestTrial& best, const MetricCatalog& catalog);

// Returns the line that names the checkpoint below the brief table, or "" if there is none.
std::string checkpoint_line(const BestTrial& best, bool is_markdown);

}  // namespace onward
