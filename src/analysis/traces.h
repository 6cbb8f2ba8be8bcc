#pragma once

#include "analysis/metric_history.h"

// What a trial reported and used, as lines to draw.
namespace onward {

struct Trace {
  enum class Axis : uint8_t { step, sample, seconds };

  std::string name;
  Axis axis = Axis::step;
  std::vector<Series::Point> points;  // `step` is the place on the axis
  uint32_t superseded_attempt = 0;    // for work that no longer counts
  std::string device;
};

// One for each metric that has a step, or several samples.
std::vector<Trace> traces_of(const Samples& samples);
// The same for the samples that count, and then what the trial's last few attempts did in vain.
std::vector<Trace> traces_of(const MetricHistory& history);

// Memory, CPU and GPU use, against the trial's own time: that of its attempts, end to end.
std::vector<Trace> usage_of(const RunFolder& run, const Trial& trial);
bool has_usage(const RunFolder& run, const Trial& trial);

}  // namespace onward
