#pragma once

#include "analysis/history.h"

// What `history` and the page's History view share, so that the same flags give them the same answer.
namespace onward {

// Returns the options with which a table's dates and commits reach the history.
ReadOptions with_dates_and_commits(ReadOptions options);

// Returns the question for the values of --metric, --key and --threshold. Without --metric it takes the
// metrics that have a goal, or else the one that the page ranks by.
HistoryQuestion history_question(const Dataset& data, const Strings& metrics, const Strings& key,
                                 const std::optional<std::string>& threshold);

}  // namespace onward
