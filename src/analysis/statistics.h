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

// Requires at least one value, and that all are above 0.
double geometric_mean_of(std::span<const double> values);

// The summary statistics of some values.
struct Statistics {
  size_t n = 0;
  double mean = 0;
  double median = 0;
  double min = 0;
  double max = 0;
  std::optional<double> stddev;     // the sample standard deviation; absent for one value
  bool stops_when_precise = false;  // whether values were added until the interval was narrow

  // Returns half the width of the mean's 95% confidence interval, by Student's t. One value has none.
  // Values that stop when they look precise have too small a spread, so theirs is Student's 99.7% interval.
  std::optional<double> margin() const;
};

Statistics statistics_of(const std::vector<double>& values);

// Returns the p-value of Welch's test, one-sided in the direction of the observed difference. It returns
// nothing unless each side has at least two values.
std::optional<double> p_value_of_difference(const Statistics& a, const Statistics& b);

// The outcome of paired_test. The change that was tested is after / before - 1.
struct PairedTest {
  double before = 0;   // the geometric mean; or the mean, if a value of either side is not above 0
  double after = 0;    // likewise
  double p_value = 0;  // one-sided, in the direction from `before` to `after`
};

// Tests whether two things differ that were measured in rounds, with before[i] and after[i] from one round.
// It is Student's test of the logarithms of the rounds' ratios. A ratio cancels whatever slows a whole round,
// and if the two do not differ, its logarithm is symmetric however skewed the noise is. If a value is not
// above 0, it tests the differences. The values must be finite, and it returns nothing unless both sides have
// the same number of them, at least two.
std::optional<PairedTest> paired_test(std::span<const double> before, std::span<const double> after);

// Applies Holm's correction, so that testing all the results at some level gives a false positive no more
// often than one test would.
std::vector<double> adjusted_for_many(const std::vector<double>& p_values);

// Returns the positions of the values that lie far from the median.
std::vector<size_t> outliers_in(const std::vector<double>& values);

}  // namespace onward
