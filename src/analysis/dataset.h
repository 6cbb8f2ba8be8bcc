#pragma once

#include <functional>

#include "analysis/figures.h"
#include "analysis/followed_runs.h"
#include "analysis/formulas.h"
#include "analysis/metric_catalog.h"
#include "analysis/warnings.h"
#include "formats/plain_table.h"

namespace onward {

// A place to read results from: a run folder, or the results file of another tool.
struct Source {
  std::string path;
  bool is_run = false;
  std::optional<SpecSource> spec;  // an edited spec file, whose analysis keys replace the run's own
};

// A set of results that were made together: one run, one file, or one date in a file that holds a history.
struct Batch {
  std::string source;
  std::optional<Timestamp> time;
  bool is_part_of_history = false;
  std::shared_ptr<const RunView> run;  // set only for a run, and with ReadOptions::keep_runs
};

// Says how Dataset::read reads its sources.
struct ReadOptions {
  bool all = false;                 // whether to include the trials that edits took out of the spec
  NamedColumns roles;               // which columns of a plain table are parameters, and which are metrics
  std::optional<uint32_t> discard;  // replaces the spec's `discard` for roles.metrics
  Strings requirements;             // see apply_requirements
  std::vector<MetricFormula> formulas;  // see apply_formulas
  // The rest are for callers that need more than rows.
  bool finds_checkpoints = false;  // whether to set Row::checkpoint, which reads the raw files again
  bool keep_runs = false;  // whether to keep each run open in Batch::run, and to check whether it is live
  FollowedRuns* followed = nullptr;  // if set, runs are taken from here, and only what is new is read
  std::function<void(const RunView&, TrialRef)> on_trial;                    // called for each trial of a run
  std::function<void(const Source&, const Row&, const Samples&)> on_record;  // and each record of a file
};

// The rows of one or more sources, with what is known about their metrics. Most analyses start from one.
struct Dataset {
  std::vector<Row> rows;
  std::vector<Batch> batches;
  MetricCatalog catalog;
  Strings notes;
  Warnings warnings;

  // Reads the sources, using several threads. It throws if one cannot be read.
  static Dataset read(const std::vector<Source>& sources, const ReadOptions& options);
};

}  // namespace onward
