#pragma once

#include "analysis/groups.h"

namespace onward {

struct SpeedupQuestion {
  std::string metric;
  Goal goal = Goal::min;
  std::string by;
  std::string baseline;  // as typed
  Strings key;           // the first names the workload; empty: all that varies
  bool from_latest = false;
};

struct Estimate {
  double value = 0;
  double error = 0;
};

struct WorkloadSpeedup {
  Value workload;
  std::optional<Estimate> speedup;
  std::string why_not;
};

// One variant at one time.
struct VariantSpeedups {
  Value variant;
  std::optional<Timestamp> time;
  std::string source;
  bool is_latest = false;
  bool is_baseline = false;  // its very measurements are
  std::vector<WorkloadSpeedup> workloads;
  std::optional<Estimate> geomean;

  std::vector<double> values() const;
};

struct Speedups {
  Strings key;
  std::vector<VariantSpeedups> history;  // oldest first
  Strings warnings;
};

// docs/analysis.md has the formulas.
Speedups compute_speedups(const Dataset& data, const SpeedupQuestion& question);

}  // namespace onward
