#pragma once

#include "analysis/figures.h"
#include "analysis/metric_catalog.h"
#include "formats/samples.h"

namespace onward {

struct Divergence {
  std::optional<double> step;  // absent for a metric that has only a final value
  std::string metric;
  double straight = 0;
  double resumed = 0;
  double noise = 0;
  bool is_at_once = false;  // in the metric's first sample after the resume
};

struct ResumeComparison {
  Strings compared;
  Strings left_out;
  std::vector<Divergence> divergences;  // each metric's first, the earliest first
  bool is_noisy = false;                // the straight runs differ
};

// Compares a run that was resumed at `step` with two that went straight through, whose difference is the
// noise. `wanted` names the metrics; if it is empty, all but those of speed and memory.
ResumeComparison compare_resumed(const Samples& straight, const Samples& again, const Samples& resumed,
                                 double step, const Strings& wanted, const MetricCatalog& catalog);

// Most likely first.
Strings likely_causes(const ResumeComparison& comparison);

}  // namespace onward
