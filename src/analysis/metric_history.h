#pragma once

#include <map>
#include <unordered_map>

#include "analysis/figures.h"
#include "analysis/metric_catalog.h"
#include "analysis/raw_files.h"
#include "model/lineage.h"

namespace onward {

// Maps each step to a metric's last value at that step.
using Curve = std::map<double, double>;

// Holds the samples of all of a trial's attempts, and knows which still count. When an attempt resumes from a
// checkpoint, what the attempt before it reported after that checkpoint is superseded. It also detects
// resumes that changed the training.
//
// The constructor reads every attempt's raw files. The run must outlive the history, which must not be
// copied. Its functions may be called from several threads.
class MetricHistory {
 public:
  // One attempt and its samples. After a PBT clone, the attempt may belong to another trial.
  struct Part : LineageEntry {
    Record raw;
    const Part* maker = nullptr;  // the part that saved the checkpoint that this one resumed from
    const Part* next = nullptr;   // the kept part that resumed from a checkpoint of this one
  };

  // Adds to `warnings` only the problems with the latest attempt's files.
  MetricHistory(const RunFolder& run, const Trial& trial, const AnalysisKeys& keys, Warnings& warnings);

  // Returns the attempts that this trial borrowed from, and then its own, the oldest first.
  const std::vector<Part>& parts() const { return parts_; }
  // Returns whether a sample still counts. A sample with no step counts if any of its attempt's work does.
  bool is_kept(const Part& part, const Series& series, double step) const;
  // Returns the samples that count, as if one attempt had reported them all.
  Samples kept_samples() const;

  // Returns the signs that a resumed attempt did not continue as the attempt that saved its checkpoint would
  // have.
  Strings resume_warnings(const Part& part) const;

 private:
  std::optional<std::string> mismatch_in(const Part& part, const Series& series) const;
  std::optional<std::string> jump_in(const Part& part, const Series& series) const;

  const State& state_;
  MetricCatalog catalog_;
  std::vector<Part> parts_;
  std::unordered_map<const CommittedCheckpoint*, std::vector<const Part*>> resumed_from_;
  std::vector<const Part*> kept_;  // in the order in which each built on the last
};

// Returns the curve of the samples that have a step.
Curve curve_of(const Series& series);

}  // namespace onward
