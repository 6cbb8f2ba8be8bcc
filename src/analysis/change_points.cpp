#include "analysis/change_points.h"

#include <algorithm>
#include <array>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>
#include <numbers>

#include "analysis/statistics.h"

namespace onward {
namespace {

using Values = std::span<const double>;
// Boost works in long double by default, which takes several times as long.
using InDouble = boost::math::policies::policy<boost::math::policies::promote_double<false>>;

// For normal noise, this times the median absolute deviation is the standard deviation.
constexpr double kSigmasPerDeviation = 1.4826;
// These four are in standard deviations of the noise.
constexpr double kSpikeLimit = 3;  // how far a value may lie from its neighbours while steps are proposed
constexpr double kLeastProposed = 3.5;  // the least contrast that is worth a test
constexpr double kOutlierLimit = 4;     // a value further from its level than this is a bad run
constexpr double kClearStep = 6;        // a step beyond this needs fewer values to be believed
// Without a limit, a steady drift would pass for correlated noise.
constexpr double kMaxCorrelation = 0.6;
// A level between two others was chosen by both its ends, so it counts as this many tests at each position.
constexpr double kTestsOfAnInnerLevel = 3;
constexpr size_t kMaxUnconfirmedLength = 2 * kMinLevelLength;

double median_in(Values values) { return median_of({values.begin(), values.end()}); }

// Estimates the standard deviation from the differences between neighbours, of which a step changes only one.
double noise_of(Values values) {
  std::vector<double> differences;
  for (size_t i = 1; i < values.size(); ++i) differences.push_back(std::abs(values[i] - values[i - 1]));
  return kSigmasPerDeviation * median_of(differences) / std::numbers::sqrt2;
}

// Returns the unit of the last decimal place that the values use, or 0 if they use more than nine.
double resolution_of(Values values) {
  for (int places = 0; places <= 9; ++places) {
    const double scale = std::pow(10, places);
    const auto is_whole = [&](double value) { return std::round(value * scale) / scale == value; };
    if (std::ranges::all_of(values, is_whole)) return 1 / scale;
  }
  return 0;
}

// Pulls each value to within `limit` of the median of the five around it. That flattens one or two bad runs
// in a row, and keeps a step.
std::vector<double> without_spikes(Values values, double limit) {
  constexpr size_t kWindow = 2 * kMinLevelLength - 1;
  std::vector<double> flattened;
  for (size_t i = 0; i < values.size(); ++i) {
    std::array<double, kWindow> window{};
    const size_t first = std::min(i - std::min(i, kWindow / 2), values.size() - kWindow);
    std::ranges::copy(values.subspan(first, kWindow), window.begin());
    std::ranges::sort(window);
    flattened.push_back(std::clamp(values[i], window[kWindow / 2] - limit, window[kWindow / 2] + limit));
  }
  return flattened;
}

// The moments of one level's values, without its bad runs.
struct LevelMoments {
  LevelMoments(Values values, double least_noise) {
    const double median = median_in(values);
    std::vector<double> deviations;
    for (const double value : values) deviations.push_back(std::abs(value - median));
    const double limit = kOutlierLimit * std::max(least_noise, kSigmasPerDeviation * median_of(deviations));
    std::vector<double> kept;
    for (size_t i = 0; i < values.size(); ++i) {
      if (deviations[i] <= limit || values.size() <= kMinLevelLength) kept.push_back(values[i]);
    }
    count = static_cast<double>(kept.size());
    // Equal values have exactly their own mean, whatever the rounding.
    mean = std::ranges::min(kept) == std::ranges::max(kept) ? kept.front() : mean_of(kept);
    for (size_t i = 0; i < kept.size(); ++i) {
      squares += (kept[i] - mean) * (kept[i] - mean);
      if (i > 0) products += (kept[i] - mean) * (kept[i - 1] - mean);
    }
  }

  double count = 0;
  double mean = 0;
  double squares = 0;   // of the deviations from the mean
  double products = 0;  // of neighbours' deviations
};

// The result of Student's test on two levels.
struct StepTest {
  double p_value = 1;  // two-sided
  double size = 0;     // the step in standard deviations; infinite if both levels are constant
};

// `noise` is the whole series' standard deviation, and `rounding` the least that its digits allow.
StepTest test_step(Values before, Values after, double noise, double rounding) {
  const LevelMoments a(before, std::max(noise, rounding));
  const LevelMoments b(after, std::max(noise, rounding));
  const double step = std::abs(a.mean - b.mean);
  const double freedom = a.count + b.count - 2;
  const double squares = a.squares + b.squares;
  const double variance = std::max(squares / freedom, rounding * rounding);
  if (step == 0) return {};
  if (variance == 0) return {0, INFINITY};
  // A short level that is noisier than its neighbour must not borrow the neighbour's precision.
  const double squared_error = std::max(variance / a.count + variance / b.count,
                                        a.squares / (a.count * a.count) + b.squares / (b.count * b.count));
  // Runs that resemble their neighbours say less than independent ones. The estimate is lowered by its own
  // standard error, so that independent runs seldom pay for this.
  const double estimate = squares > 0 ? (a.products + b.products) / squares : 0;
  const double correlation = std::clamp(estimate - 1 / std::sqrt(freedom), 0.0, kMaxCorrelation);
  const double t = step / std::sqrt(squared_error * (1 + correlation) / (1 - correlation));
  if (!std::isfinite(t)) return {};  // The values are so large that their squares overflow.
  const bool is_exact =
      squares == 0 && a.count + b.count == static_cast<double>(before.size() + after.size());
  return {2 * cdf(boost::math::students_t_distribution<double, InDouble>(freedom), -t),
          is_exact ? INFINITY : step / std::sqrt(variance)};
}

// Estimates the chance that values drawn from the longer level would rank as far to one side of it as those
// of the shorter level do. Unlike Student's test, it allows for skewed noise and for frequent bad runs.
double p_value_of_ranks(Values shorter, Values longer, double step_size) {
  if (shorter.size() > longer.size()) std::swap(shorter, longer);
  std::vector<double> sorted(longer.begin(), longer.end());
  std::ranges::sort(sorted);
  const auto m = static_cast<double>(shorter.size());
  const auto n = static_cast<double>(sorted.size());
  double below = 0;
  for (const double value : shorter) {
    const auto [first, last] = std::equal_range(sorted.begin(), sorted.end(), value);
    below += static_cast<double>(first - sorted.begin()) + static_cast<double>(last - first) / 2;
  }
  // The longer level may by chance lack its extremes, so each value counts as passed once more than it was.
  // That fades for a large step, which ranks alone could never confirm in a short history.
  const double unseen = m * std::min(1.0, std::pow(kClearStep / step_size, 2));
  // With no change, the share of the longer level that passes a value is uniform, and m such shares sum to at
  // most s with a chance of at most s^m / m!.
  const double sum = (std::min(below, m * n - below) + unseen) / n;
  return 2 * std::exp(m * std::log(sum) - boost::math::lgamma(m + 1, InDouble()));
}

// Searches one series. It proposes more steps than there are, and then removes those that fail the tests.
class ChangePointSearch {
 public:
  ChangePointSearch(const std::vector<double>& values, size_t series_count, double significance)
      : given_(values),
        values_(values),
        series_count_(static_cast<double>(series_count)),
        significance_(significance),
        is_logarithmic_(std::ranges::min(values) > 0),
        resolution_(resolution_of(values)) {
    // The noise of a time or a size grows with its level, and that of its logarithm does not.
    for (double& value : values_) value = is_logarithmic_ ? std::log(value) : value;
    noise_ = noise_of(values_);
  }

  ChangePoints find() {
    const size_t size = values_.size();
    bounds_ = {0, size};
    if (size >= 2 * kMinLevelLength) {
      sum_without_spikes();
      propose(0, size);
      std::ranges::sort(bounds_);
      remove_insignificant();
    }
    ChangePoints found;
    for (size_t i = 1; i + 1 < bounds_.size(); ++i) {
      found.confirmed.push_back(change_point(bounds_[i - 1], bounds_[i], bounds_[i + 1], p_values_[i]));
    }
    found.unconfirmed = find_unconfirmed(bounds_[bounds_.size() - 2]);
    return found;
  }

 private:
  struct Split {
    size_t position = 0;
    double contrast = 0;  // the difference of the means on its two sides, scaled to the noise of one value
  };

  Values between(size_t begin, size_t end) const { return Values(values_).subspan(begin, end - begin); }

  void sum_without_spikes() {
    const std::vector<double> flattened = without_spikes(values_, kSpikeLimit * noise_);
    sums_.assign(1, 0);
    // Subtracting the first value keeps the sums of a constant series exactly 0.
    for (const double value : flattened) sums_.push_back(sums_.back() + (value - flattened.front()));
  }

  Split best_split(size_t begin, size_t end) const {
    Split best;
    for (size_t i = begin + kMinLevelLength; i + kMinLevelLength <= end; ++i) {
      const auto left = static_cast<double>(i - begin);
      const auto right = static_cast<double>(end - i);
      const double step = (sums_[end] - sums_[i]) / right - (sums_[i] - sums_[begin]) / left;
      const double contrast = std::abs(step) * std::sqrt(left * right / (left + right));
      if (contrast > best.contrast) best = {i, contrast};
    }
    return best;
  }

  // Adds the likely steps to bounds_, by seeded binary segmentation. It looks at windows of every size,
  // because a change that was soon undone hardly shows in the means of a long stretch.
  void propose(size_t begin, size_t end) {
    Split best;
    for (size_t width = end - begin; width >= 2 * kMinLevelLength; width = width * 2 / 3) {
      for (size_t first = begin; first + width < end + width / 2; first += width / 2) {
        const Split split = best_split(std::min(first, end - width), std::min(first + width, end));
        if (split.contrast > best.contrast) best = split;
      }
    }
    // The second term is for the rounding errors of a series with no noise.
    if (best.contrast <= kLeastProposed * noise_ + 1e-12 * std::abs(sums_[end])) return;
    bounds_.push_back(best.position);
    propose(begin, best.position);
    propose(best.position, end);
  }

  // Returns the position that fits the two levels around bounds_[i] best. No value counts for more than the
  // step itself, so that a bad run near a step does not draw it.
  size_t best_position(size_t i) const {
    const auto [begin, end] = std::pair(bounds_[i - 1], bounds_[i + 1]);
    const double before = median_in(between(begin, bounds_[i]));
    const double after = median_in(between(bounds_[i], end));
    const double limit = std::max(std::abs(after - before), kOutlierLimit * noise_);
    const auto misfit = [&](double difference) { return std::min(difference * difference, limit * limit); };
    size_t best = bounds_[i];
    double cost = 0;
    double least = INFINITY;
    for (size_t position = begin + kMinLevelLength; position + kMinLevelLength <= end; ++position) {
      cost += misfit(values_[position - 1] - before) - misfit(values_[position - 1] - after);
      if (cost <= least) std::tie(best, least) = std::pair(position, cost);
    }
    return best;
  }

  StepTest test_step_at(size_t begin, size_t position, size_t end) const {
    const double scale = is_logarithmic_ ? std::max(given_[position - 1], given_[position]) : 1;
    return test_step(between(begin, position), between(position, end), noise_,
                     resolution_ / scale / std::sqrt(12));
  }

  // Returns the larger p-value of the two tests of bounds_[i], with Bonferroni's correction.
  double p_value_at(size_t i) const {
    const Values before = between(bounds_[i - 1], bounds_[i]);
    const Values after = between(bounds_[i], bounds_[i + 1]);
    const StepTest step = test_step_at(bounds_[i - 1], bounds_[i], bounds_[i + 1]);
    const bool is_shorter_inner = before.size() < after.size() ? i > 1 : i + 2 < bounds_.size();
    const double tests =
        series_count_ * static_cast<double>(values_.size()) * (is_shorter_inner ? kTestsOfAnInnerLevel : 1);
    return tests * std::max(step.p_value, p_value_of_ranks(before, after, step.size));
  }

  // Places and tests the steps from `first` to `last` anew, and tests the two beside them.
  void revise(size_t first, size_t last) {
    const size_t end = bounds_.size() - 1;
    for (size_t i = std::max<size_t>(first, 1); i <= last && i < end; ++i) bounds_[i] = best_position(i);
    for (size_t i = std::max<size_t>(first, 2) - 1; i <= last + 1 && i < end; ++i) {
      p_values_[i] = p_value_at(i);
    }
  }

  // Removes the weakest step, which joins two levels, until every step is significant.
  void remove_insignificant() {
    p_values_.assign(bounds_.size(), 0);
    revise(1, bounds_.size());
    while (true) {
      const auto weakest = std::ranges::max_element(p_values_) - p_values_.begin();
      if (p_values_[weakest] <= significance_) return;
      bounds_.erase(bounds_.begin() + weakest);
      p_values_.erase(p_values_.begin() + weakest);
      revise(weakest - 1, weakest);
    }
  }

  ChangePoint change_point(size_t begin, size_t position, size_t end, double p_value) const {
    const Values given(given_);
    return {position, median_in(given.subspan(begin, position - begin)),
            median_in(given.subspan(position, end - position)), p_value};
  }

  // Returns the longest end of the last level, which starts at `begin`, that passes Student's test alone.
  std::optional<ChangePoint> find_unconfirmed(size_t begin) const {
    const size_t end = values_.size();
    for (size_t length = std::min(kMaxUnconfirmedLength, end - begin - kMinLevelLength); length > 0;
         --length) {
      ChangePoint point = change_point(begin, end - length, end, 1);
      const auto has_left = [&](double value) {
        return std::abs(value - point.after) < std::abs(value - point.before);
      };
      if (!std::ranges::all_of(Values(given_).last(length), has_left)) continue;
      point.p_value = series_count_ * kMaxUnconfirmedLength * test_step_at(begin, end - length, end).p_value;
      if (point.p_value <= significance_) return point;
    }
    return std::nullopt;
  }

  const std::vector<double>& given_;
  std::vector<double> values_;  // the given ones, or their logarithms
  double series_count_;
  double significance_;
  bool is_logarithmic_;
  double resolution_;
  double noise_ = 0;              // the standard deviation of values_
  std::vector<double> sums_;      // of the first 0, 1, 2... values without spikes
  std::vector<size_t> bounds_;    // 0, the position of each step, and the number of values
  std::vector<double> p_values_;  // for each of bounds_; 0 for the first and the last
};

}  // namespace

double ChangePoint::change() const { return before == after ? 0 : (after - before) / std::abs(before); }

ChangePoints find_change_points(const std::vector<double>& values, size_t series_count, double significance) {
  if (values.size() <= kMinLevelLength) return {};
  return ChangePointSearch(values, series_count, significance).find();
}

}  // namespace onward
