#pragma once

#include "analysis/history.h"

// Words a history for programs and for people, so that the command and the page say the same.
namespace onward {

// Returns the run's time as text, or null.
Value timestamp_of(const HistoryRun& run);

// Returns a change as `history --format json` shows it.
Fields fields_of(const History& history, const HistoryChange& change);

// Returns the runs in order, each with its name, its source and its time.
Value runs_as_value(const History& history);

// Writes a series' fields after its key into an open object.
void write_series(const History& history, const HistorySeries& series, json::Writer& out);

// Returns sentences that count the changes.
std::string describe_history(const History& history);

}  // namespace onward
