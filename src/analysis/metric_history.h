#pragma once

#include <map>
#include <unordered_map>

#include "analysis/figures.h"
#include "analysis/metric_catalog.h"
#include "analysis/raw_files.h"
#include "model/lineage.h"

namespace onward {

// A metric's last value at each step.
using Curve = std::map<double, double>;

// A trial's samples across its restarts: which of them still count, and whether a restart changed them.
class MetricHistory {
 public:
  struct Part : LineageEntry {
    Record raw;
    const Part* maker = nullptr;  // of the checkpoint that it resumed from
    const Part* next = nullptr;   // the kept part that built on it
  };

  // Only the latest attempt's files are warned about.
  MetricHistory(const RunFolder& run, const Trial& trial, const AnalysisKeys& keys, Warnings& warnings);

  const std::vector<Part>& parts() const { return parts_; }
  // A sample with no step counts if any of its attempt's work does.
  bool is_kept(const Part& part, const Series& series, double step) const;
  Samples kept_samples() const;

  // Signs that the attempt did not go on as its checkpoint's maker would have.
  Strings measurement_warnings(const Part& part) const;

 private:
  std::optional<std::string> mismatch_in(const Part& part, const Series& series) const;
  std::optional<std::string> jump_in(const Part& part, const Series& series) const;

  const State& state_;
  MetricCatalog catalog_;
  std::vector<Part> parts_;
  std::unordered_map<const CommittedCheckpoint*, std::vector<const Part*>> resumed_from_;
  std::vector<const Part*> kept_;  // in the order in which each built on the last
};

Curve curve_of(const Series& series);

}  // namespace onward
