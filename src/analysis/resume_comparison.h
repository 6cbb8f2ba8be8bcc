#pragma once

#include "analysis/figures.h"
#include "analysis/metric_catalog.h"
#include "formats/samples.h"

namespace onward {

// The first point at which a metric of a resumed run differs from that of runs with no stop.
struct Divergence {
  std::optional<double> step;  // absent for a metric that has only a final value
  std::string metric;
  double straight = 0;
  double resumed = 0;
  double noise = 0;         // the largest difference between the two straight runs, up to a little later
  bool is_at_once = false;  // whether this is the metric's first sample after the resume
};

// How the metrics of a resumed run compare with those of two runs with no stop.
struct ResumeComparison {
  Strings compared;  // the names of the metrics
  Strings left_out;
  std::vector<Divergence> divergences;  // each metric's first, the earliest first
  bool is_noisy = false;                // whether the two straight runs differ
};

// The outcome of `onward check-resume`.
struct ResumeCheck {
  std::string trial_label;
  int64_t resumed_at = 0;
  ResumeComparison comparison;
  Strings causes;  // why the resume changed the trial, the likeliest first; empty if it did not

  bool is_faithful() const { return causes.empty(); }
};

// Compares a run that was resumed at `step` with two that went straight through, whose difference is taken as
// the noise. `wanted` names the metrics to compare. If it is empty, all but those of speed and memory are
// compared.
ResumeComparison compare_resumed(const Samples& straight, const Samples& again, const Samples& resumed,
                                 double step, const Strings& wanted, const MetricCatalog& catalog);

// Returns the usual mistakes in a training script that could explain the divergences, the likeliest first.
Strings likely_causes(const ResumeComparison& comparison);

}  // namespace onward
