#include "analysis/statistics.h"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <boost/math/statistics/univariate_statistics.hpp>
#include <map>
#include <numeric>

namespace onward {
namespace {

namespace stats = boost::math::statistics;

double critical_t(size_t freedom, double level) {
  // Each takes many microseconds to compute, and a run has only a few sizes of cell.
  thread_local std::map<std::pair<size_t, double>, double> known;
  const auto [entry, is_new] = known.emplace(std::pair(freedom, level), 0);
  if (is_new) {
    entry->second = quantile(boost::math::students_t(static_cast<double>(freedom)), (1 + level) / 2);
  }
  return entry->second;
}

}  // namespace

double mean_of(std::span<const double> values) { return stats::mean(values.begin(), values.end()); }

double median_of(std::vector<double> values) { return stats::median(values); }

double percentile_of(std::vector<double> values, double percent) {
  std::ranges::sort(values);
  const double rank = percent / 100 * static_cast<double>(values.size() - 1);
  const auto below = static_cast<size_t>(rank);
  return std::lerp(values[below], values[std::min(below + 1, values.size() - 1)], rank - std::floor(rank));
}

double geometric_mean_of(std::span<const double> values) {
  // Measuring from the first value gives equal values exactly their own mean.
  double logs = 0;
  for (const double value : values) logs += std::log(value) - std::log(values.front());
  return values.front() * std::exp(logs / static_cast<double>(values.size()));
}

std::optional<double> Statistics::margin() const {
  return stddev ? std::optional(critical_t(n - 1, stops_when_precise ? 0.997 : 0.95) * *stddev / std::sqrt(n))
                : std::nullopt;
}

Statistics statistics_of(const std::vector<double>& values) {
  const auto [min, max] = std::ranges::minmax(values);
  // Equal values have exactly their own mean, whatever the rounding.
  Statistics result{values.size(), min == max ? min : mean_of(values), min == max ? min : median_of(values),
                    min, max};
  if (values.size() > 1) result.stddev = std::sqrt(stats::sample_variance(values));
  return result;
}

std::optional<double> p_value_of_difference(const Statistics& a, const Statistics& b) {
  if (!a.stddev || !b.stddev) return std::nullopt;
  const double noise_a = *a.stddev / std::sqrt(a.n);
  const double noise_b = *b.stddev / std::sqrt(b.n);
  const double noise = std::hypot(noise_a, noise_b);
  const double t = std::abs(a.mean - b.mean) / noise;
  if (!std::isfinite(t) || !std::isfinite(noise)) return std::isinf(t) ? 0 : 0.5;
  const double freedom = 1 / (std::pow(noise_a / noise, 4) / static_cast<double>(a.n - 1) +
                              std::pow(noise_b / noise, 4) / static_cast<double>(b.n - 1));
  return cdf(boost::math::students_t(freedom), -t);
}

std::optional<PairedTest> paired_test(std::span<const double> before, std::span<const double> after) {
  if (before.size() != after.size() || before.size() < 2) return std::nullopt;
  const bool has_ratios = std::ranges::min(before) > 0 && std::ranges::min(after) > 0;
  std::vector<double> changes(before.size());
  std::ranges::transform(before, after, changes.begin(), [&](double was, double now) {
    return has_ratios ? std::log(now) - std::log(was) : now - was;
  });
  const Statistics change = statistics_of(changes);
  const double t = std::abs(change.mean) * std::sqrt(change.n) / change.stddev.value_or(0);
  const double p_value = std::isfinite(t)
                             ? cdf(boost::math::students_t(static_cast<double>(change.n - 1)), -t)
                         : std::isinf(t) ? 0
                                         : 0.5;
  const auto average = has_ratios ? geometric_mean_of : mean_of;
  return PairedTest{average(before), average(after), p_value};
}

std::vector<double> adjusted_for_many(const std::vector<double>& p_values) {
  std::vector<size_t> order(p_values.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](size_t i) { return p_values[i]; });
  std::vector<double> adjusted(p_values.size());
  double highest = 0;
  for (size_t rank = 0; rank < order.size(); ++rank) {
    highest = std::max(highest, p_values[order[rank]] * static_cast<double>(order.size() - rank));
    adjusted[order[rank]] = std::min(highest, 1.0);
  }
  return adjusted;
}

std::vector<size_t> outliers_in(const std::vector<double>& values) {
  // The limit is ten standard deviations, estimated from the median absolute deviation. It is that wide
  // because a few values give a poor estimate.
  constexpr double kDeviations = 10 * 1.4826;
  const double least_share = values.size() < 5 ? 0.5 : 0.2;
  if (values.size() < 3) return {};
  const double median = median_of(values);
  // Boost 1.74 has a median_absolute_deviation, which forgets to subtract the centre.
  std::vector<double> deviations;
  for (const double value : values) deviations.push_back(std::abs(value - median));
  const double far = std::max(kDeviations * median_of(deviations), least_share * std::abs(median));
  std::vector<size_t> positions;
  for (size_t i = 0; i < values.size(); ++i) {
    if (deviations[i] > far) positions.push_back(i);
  }
  return positions;
}

}  // namespace onward
