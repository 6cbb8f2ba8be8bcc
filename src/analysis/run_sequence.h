#pragma once

#include "analysis/dataset.h"

// Divides a dataset's rows into the runs of a history, and puts those in order.
namespace onward {

// One place in a history: a run folder, a file, one date or commit of a file, or one value of a parameter.
struct HistoryRun {
  std::string source;
  std::string label;  // what tells it from the others: its source, its date, its commit or its value
  std::optional<Timestamp> time;
  std::vector<const Row*> rows;
};

// Says what the runs of a history are.
struct SequenceOptions {
  std::string by;            // the parameter whose values are the runs; if empty, a lone source's `revision`
  bool keeps_order = false;  // whether to take them as given, whatever their dates and names
  Strings key;               // the parameters that belong to a cell, even if they are named like a date
};

// The runs of a history, the oldest first. It points into a Dataset, which must outlive it unchanged.
struct RunSequence {
  std::vector<HistoryRun> runs;
  Strings run_params;  // the parameters that say when a row was measured, and so belong to no cell
  Strings notes;
  Strings warnings;
};

RunSequence sequence_of(const Dataset& data, const SequenceOptions& options);

// Returns the names of the columns that hold a date or a commit. Read as parameters, they reach sequence_of.
Strings date_and_commit_columns();

// Returns the commit that the row measured, or "" if it is unknown.
std::string commit_of(const Row& row);
// Shortens a whole hash as git does, and leaves other text alone.
std::string short_commit(const std::string& commit);

}  // namespace onward
