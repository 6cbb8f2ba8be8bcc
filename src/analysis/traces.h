#pragma once

#include "analysis/metric_history.h"

// Turns what a trial reported and used into lines for the report's charts.
namespace onward {

// One line on a chart.
struct Trace {
  enum class Axis : uint8_t { step, sample, seconds };

  std::string name;
  Axis axis = Axis::step;
  std::vector<Series::Point> points;  // `step` is the place on the axis
  uint32_t superseded_attempt = 0;    // the attempt's number, if this is work that no longer counts
  std::string device;                 // the GPU's name, for GPU telemetry
  std::optional<uint32_t> node;       // counted from 0, for the telemetry of a trial on several nodes
  size_t without_step = 0;            // how many samples are left out, because only the others have a step
};

// Returns a trace for each metric that has a step, or several samples.
std::vector<Trace> traces_of(const Samples& samples);
// Returns the same for the samples that count, followed by the superseded work of the trial's last few
// attempts.
std::vector<Trace> traces_of(const MetricHistory& history);

// Returns traces of memory, CPU and GPU use. Their time axis lays the trial's attempts end to end.
std::vector<Trace> usage_of(const RunFolder& run, const Trial& trial);
// Returns whether the trial has any telemetry file, without reading one.
bool has_usage(const RunFolder& run, const Trial& trial);

}  // namespace onward
