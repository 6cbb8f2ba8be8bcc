#pragma once

#include <optional>
#include <span>
#include <vector>

namespace onward {

// These three, and statistics_of, require at least one value.
double mean_of(std::span<const double> values);
double median_of(std::vector<double> values);
// Interpolates linearly, as NumPy does by default.
double percentile_of(std::vector<double> values, double percent);

// The summary statistics of some values.
struct Statistics {
  size_t n = 0;
  double mean = 0;
  double median = 0;
  double min = 0;
  double max = 0;
  std::optional<double> stddev;  // the sample standard deviation; absent for one value

  // Returns half the width of the mean's 95% confidence interval, by Student's t. One value has none.
  std::optional<double> margin() const;
};

Statistics statistics_of(const std::vector<double>& values);

// Returns the p-value of Welch's test, one-sided in the direction of the observed difference. It returns
// nothing unless each side has at least two values.
std::optional<double> p_value_of_difference(const Statistics& a, const Statistics& b);
// Applies Holm's correction, so that testing all the results at some level gives a false positive no more
// often than one test would.
std::vector<double> adjusted_for_many(const std::vector<double>& p_values);

// Returns the positions of the values that lie far from the median.
std::vector<size_t> outliers_in(const std::vector<double>& values);

}  // namespace onward
