#pragma once

#include "analysis/metric_history.h"
#include "analysis/raw_files.h"
#include "analysis/row.h"
#include "spec/cells.h"
#include "store/run_folder.h"

// Computes a trial's row from the journal and its raw files, each time it is asked for.
namespace onward {

class MetricHistory;

// A trial as a spec has it, or as only the run does, or both.
struct TrialRef {
  const PlannedTrial* planned = nullptr;
  const Trial* trial = nullptr;
  const AnalysisKeys* keys = nullptr;  // if not those of the planned trial's scenario

  TrialId id() const { return planned ? planned->id : trial->def.id; }
  const AnalysisKeys& analysis_keys() const { return keys ? *keys : planned->cell->scenario->analysis; }
  Status status() const { return trial ? trial->status : Status::pending; }
};

Row row_of(const RunFolder& run, TrialRef ref, Warnings& warnings);

// Its two halves. The second reads files, and may run on any thread.
Row bare_row(const RunFolder& run, TrialRef ref, Warnings& warnings);
void add_metrics(const RunFolder& run, const Trial* trial, const AnalysisKeys& keys, Row& row,
                 Warnings& warnings);

// An entry for each attempt that started, oldest first.
std::vector<Fields> history_of(const RunFolder& run, const Trial& trial, const AnalysisKeys& keys);
std::vector<Fields> history_of(const RunFolder& run, const Trial& trial, const MetricHistory& history);

Fields fields_of(const TrialDef& trial);
Value gpu_as_value(const Gpu& gpu);

}  // namespace onward
