#pragma once

#include "analysis/metric_history.h"
#include "analysis/raw_files.h"
#include "analysis/row.h"
#include "spec/cells.h"
#include "store/run_folder.h"

// Computes a trial's row from the journal and its raw files, each time it is asked for.
namespace onward {

// Refers to one trial. `planned` is null if the spec no longer has the trial, and `trial` is null if the run
// has not begun it. At least one must be set, and `keys` must be set if `planned` is not.
struct TrialRef {
  const PlannedTrial* planned = nullptr;
  const Trial* trial = nullptr;
  const AnalysisKeys* keys = nullptr;  // if not those of the planned trial's scenario

  TrialId id() const { return planned ? planned->id : trial->def.id; }
  const AnalysisKeys& analysis_keys() const { return keys ? *keys : planned->cell->scenario->analysis; }
  Status status() const { return trial ? trial->status : Status::pending; }
};

// Returns the trial's whole row, reading its raw files.
Row row_of(const RunFolder& run, TrialRef ref, Warnings& warnings);

// Returns the row without its metrics, from the journal alone.
Row bare_row(const RunFolder& run, TrialRef ref, Warnings& warnings);
// Completes a bare row from the trial's raw files. Several threads may call it at once, each with its own row
// and warnings.
void add_metrics(const RunFolder& run, const Trial* trial, const AnalysisKeys& keys, Row& row,
                 Warnings& warnings);

// Returns an entry for each attempt that started, the oldest first, as `show --format json` prints them.
std::vector<Fields> history_of(const RunFolder& run, const Trial& trial, const AnalysisKeys& keys);
std::vector<Fields> history_of(const RunFolder& run, const Trial& trial, const MetricHistory& history);

// Returns the fields that identify a trial in JSON: its id, scenario, parameters and repeat.
Fields fields_of(const TrialDef& trial);
Value gpu_as_value(const Gpu& gpu);

}  // namespace onward
