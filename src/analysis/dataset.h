#pragma once

#include <functional>

#include "analysis/figures.h"
#include "analysis/metric_catalog.h"
#include "analysis/run_view.h"
#include "analysis/warnings.h"
#include "formats/plain_table.h"

namespace onward {

// A run folder, or another tool's file.
struct Source {
  std::string path;
  bool is_run = false;
  std::optional<SpecSource> spec;  // the edition whose analysis keys apply to the run, if not its own
};

// Results that were made together: a run, a file, or one date in a file that holds a history.
struct Batch {
  std::string source;
  std::optional<Timestamp> time;
  bool is_part_of_history = false;
  std::shared_ptr<const RunView> run;  // with ReadOptions::keep_runs
};

struct ReadOptions {
  bool all = false;  // also the trials that edits took out
  NamedColumns roles;
  std::optional<uint32_t> discard;  // for roles.metrics, whatever a spec says
  Strings requirements;             // see apply_requirements
  // For whoever needs more than rows.
  bool keep_runs = false;  // open, and asked whether they are active
  std::function<void(const RunView&, TrialRef)> on_trial;
  std::function<void(const Source&, const Row&, const Samples&)> on_record;
};

// The rows of some sources.
struct Dataset {
  std::vector<Row> rows;
  std::vector<Batch> batches;
  MetricCatalog catalog;
  Strings notes;
  Warnings warnings;

  static Dataset read(const std::vector<Source>& sources, const ReadOptions& options);
};

}  // namespace onward
