#pragma once

#include <optional>
#include <span>
#include <vector>

namespace onward {

// All take at least one value.
double mean_of(std::span<const double> values);
double median_of(std::vector<double> values);
// Interpolates linearly, as NumPy does by default.
double percentile_of(std::vector<double> values, double percent);

struct Statistics {
  size_t n = 0;
  double mean = 0;
  double median = 0;
  double min = 0;
  double max = 0;
  std::optional<double> stddev;  // of the sample; one value has none

  // Half the width of the mean's 95% confidence interval, by Student's t.
  std::optional<double> margin() const;
};

Statistics statistics_of(const std::vector<double>& values);

// By Welch's test, one-sided in the direction that is seen. Nothing unless each has two values or more.
std::optional<double> p_value_of_difference(const Statistics& a, const Statistics& b);
// Holm's correction: testing all of the results at a level errs no more often than one test would.
std::vector<double> adjusted_for_many(const std::vector<double>& p_values);

// The positions of the values that lie far from the rest.
std::vector<size_t> outliers_in(const std::vector<double>& values);

}  // namespace onward
