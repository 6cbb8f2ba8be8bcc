#pragma once

#include "analysis/groups.h"

namespace onward {

// What `onward speedup` is asked: how much faster each variant is than the one that `baseline` names.
struct SpeedupQuestion {
  std::string metric;
  Goal goal = Goal::min;
  std::string by;            // as the user typed it; see Variants
  std::string baseline;      // likewise
  Strings key;               // what pairs rows, the workload first; if empty, everything that varies
  bool from_latest = false;  // whether to use the baseline's latest results, and not its oldest
};

// A value with its standard deviation.
struct Estimate {
  double value = 0;
  double error = 0;
};

// One variant's speedup on one workload, such as one model.
struct WorkloadSpeedup {
  Value workload;
  std::optional<Estimate> speedup;
  std::string why_not;  // why there is no speedup
};

// One variant's speedups on all workloads, at one time.
struct VariantSpeedups {
  Value variant;
  std::optional<Timestamp> time;
  std::string source;
  bool is_latest = false;
  bool is_baseline = false;  // whether these are the results that the others are measured against
  std::vector<WorkloadSpeedup> workloads;
  std::optional<Estimate> geomean;
  uint32_t batch = 0;                // in Dataset::batches
  bool is_baseline_variant = false;  // whether these are the baseline's results, of whatever date
  bool is_outdated = false;  // whether these are its latest results, and other variants have later ones

  // Returns the speedups of the workloads that have one.
  std::vector<double> values() const;
};

// The answer to a SpeedupQuestion.
struct Speedups {
  Strings key;
  std::vector<VariantSpeedups> history;  // oldest first
  Strings warnings;
};

// Computes the speedups by the formulas in docs/analysis.md. It throws if other variants were measured, and
// none of their rows pairs with a baseline.
Speedups compute_speedups(const Dataset& data, const SpeedupQuestion& question);

}  // namespace onward
