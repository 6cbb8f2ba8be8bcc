#pragma once

#include <optional>
#include <span>
#include <vector>

// Finds where the level of a series of measurements changed. docs/history.md states the method and its
// limits.
namespace onward {

// A level must last this many values, so one or two bad runs are never a change.
constexpr size_t kMinLevelLength = 3;

// A step from one level to the next. Each level is the median of its values.
struct ChangePoint {
  size_t position = 0;  // of the first value that has the new level
  double before = 0;
  double after = 0;
  double p_value = 1;  // adjusted for the positions and the series that were searched

  // Returns the relative change, such as 0.1 for a rise of 10%. It is infinite if `before` is 0.
  double change() const;
};

// The steps of one series.
struct ChangePoints {
  std::vector<ChangePoint> confirmed;  // in order
  // Set if the last few values have left the last level, but could still be bad runs.
  std::optional<ChangePoint> unconfirmed;
};

// Searches finite values that are in order of time. `series_count` is the number of series that are searched
// together, which share a chance of `significance` that any has a false change.
ChangePoints find_change_points(const std::vector<double>& values, size_t series_count, double significance);

}  // namespace onward
