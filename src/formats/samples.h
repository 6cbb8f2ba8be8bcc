#pragma once

#include <algorithm>
#include <cmath>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/json.h"
#include "base/value.h"

namespace onward {

constexpr size_t kMaxMetricNames = 10'000;
constexpr double kNoStep = NAN;

// One metric's samples, in the order in which they came.
struct Series {
  struct Point {
    double step;
    double value;
  };

  std::string name;
  std::vector<Point> points;
  Value last_other;      // the last sample, if a double cannot hold it: text, a truth value, a huge integer
  bool is_list = false;  // it came in an array: many measurements of one thing, and not a curve
  bool is_averaged = false;  // it is another tool's repeats, so that the last says little
  // For each point that has no step, in order, a number that the samples of one line share.
  std::vector<uint64_t> lines;
};

// What one attempt, or one record of another tool, has reported.
class Samples {
 public:
  void add(std::string_view name, double value, double step = kNoStep);
  // A list adds its items, a map its entries under dotted names, and null nothing.
  void add(std::string_view name, const Value& value, double step = kNoStep);
  // Starts a new line, to which what is added next belongs. Numbers order the lines, and may have gaps.
  void begin_line() { line_ = ++last_line_; }
  void begin_line(uint64_t number) { last_line_ = std::max(last_line_, line_ = number); }
  // A line of the trial's protocol, with its step.
  void add_line(const json::Node& object);
  // Takes all of `other`, with `prefix` before each name.
  void append(const Samples& other, const std::string& prefix = "", bool as_repeats = false);

  // Takes all of `other`, in place of any metrics of the same names.
  void replace_from(const Samples& other);
  // Takes only the metrics that it lacks, and the steps at which it lacks one.
  void fill_in_from(const Samples& other);
  void rename(const std::string& name, const std::string& to);

  const Series* find(std::string_view name) const;
  Series* series_for(std::string_view name);  // null beyond the limit
  const std::vector<Series>& all() const { return series_; }
  double last_step() const { return last_step_; }
  bool has_too_many_names() const { return has_too_many_names_; }

 private:
  void add_node(std::string_view name, const json::Node& node, double step);
  // Adds the lines of another's series, numbered to come after those that this has.
  void add_lines(const Series& from, Series& into) const;

  std::vector<Series> series_;
  std::unordered_map<std::string, size_t> positions_;  // only once there are many
  size_t expected_ = 0;                                // lines mostly name the same metrics in the same order
  uint64_t line_ = 0;
  uint64_t last_line_ = 0;
  double last_step_ = kNoStep;
  bool has_too_many_names_ = false;
};

}  // namespace onward
