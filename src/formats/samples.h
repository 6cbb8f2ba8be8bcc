#pragma once

#include <algorithm>
#include <cmath>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/compact_optional.h"
#include "base/json.h"
#include "base/value.h"

namespace onward {

// The most metrics that one Samples object holds. Later names are dropped.
constexpr size_t kMaxMetricNames = 10'000;
// The step of a sample that was reported without one.
constexpr double kNoStep = NAN;

// The samples of one metric, in the order in which they were reported.
struct Series {
  // One numeric sample. A truth value counts as 0 or 1.
  struct Point {
    double step;
    double value;
  };

  std::string name;
  std::vector<Point> points;
  // The last sample, if a double cannot hold it: text, a truth value or a huge integer. Otherwise it is null.
  Value last_other;
  // The first sample that was text. Text is never in `points`, so a reduction of those has left it out.
  CompactOptional<std::string> first_text;
  bool is_list = false;  // the samples are many measurements of one thing, and not a curve
  bool is_averaged =
      false;  // the samples are another tool's repeats, so their value is by default their mean
  // For each point that has no step, in order, a line number that the samples of one line of input share.
  std::vector<uint64_t> lines;
};

// The samples of all the metrics that one attempt, or one record of another tool, has reported. Several
// threads may read it, as long as none changes it.
class Samples {
 public:
  void add(std::string_view name, double value, double step = kNoStep);
  // Adds any value. A list adds its items, a map adds its entries under dotted names, and null adds nothing.
  void add(std::string_view name, const Value& value, double step = kNoStep);
  // Starts a new line of input, to which the next samples belong. Line numbers only give the order of the
  // lines, and may have gaps.
  void begin_line() { line_ = ++last_line_; }
  void begin_line(uint64_t number) { last_line_ = std::max(last_line_, line_ = number); }
  // Adds one line of a trial's ONWARD_METRICS file. Its key `step` gives the step of its other values, and
  // `checkpoint`, `status` and `reason` are skipped.
  void add_line(const json::Node& object);
  // Appends all the samples of `other`, with `prefix` before each name. With `as_repeats`, it marks those
  // metrics as lists that are averaged.
  void append(const Samples& other, const std::string& prefix = "", bool as_repeats = false);

  // Copies all the metrics of `other`, in place of any of the same names.
  void replace_from(const Samples& other);
  // Copies from `other` only the metrics that this lacks, and the steps at which it lacks a metric.
  void fill_in_from(const Samples& other);
  // Makes the value of the metric `name` the step of every sample of the same line, or of the same old step.
  void take_steps_from(std::string_view name);
  // Renames a metric, unless there is one of the new name already.
  void rename(const std::string& name, const std::string& to);

  // Returns null if there is no such metric. Adding a metric invalidates the pointers that these two return.
  const Series* find(std::string_view name) const;
  // Returns the metric, after adding it if it is new. Returns null if that would exceed kMaxMetricNames.
  Series* series_for(std::string_view name);
  const std::vector<Series>& all() const { return series_; }
  // Returns the step of the last sample that had one, or kNoStep.
  double last_step() const { return last_step_; }
  bool has_too_many_names() const { return has_too_many_names_; }

 private:
  void add_node(std::string_view name, const json::Node& node, double step);
  // Copies the line numbers of another object's series, shifted to come after all the lines of this one.
  void add_lines(const Series& from, Series& into) const;

  std::vector<Series> series_;
  std::unordered_map<std::string, size_t> positions_;  // in `series_`; filled only once there are many
  size_t next_expected_ = 0;  // tried first, since lines mostly name the same metrics in the same order
  uint64_t line_ = 0;
  uint64_t last_line_ = 0;
  double last_step_ = kNoStep;
  bool has_too_many_names_ = false;
};

}  // namespace onward
