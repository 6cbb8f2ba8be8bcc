#include "analysis/thinning.h"

#include <algorithm>
#include <set>

namespace onward {

std::vector<Series::Point> thinned(const std::vector<Series::Point>& points, size_t most) {
  most = std::max(most, kMinPoints);
  if (points.size() <= most) return points;
  const auto is_finite = [](const Series::Point& point) { return std::isfinite(point.value); };
  const size_t stretches = (most - 2) / (std::ranges::all_of(points, is_finite) ? 2 : 3);
  const size_t inner = points.size() - 2;

  std::set<size_t> chosen{0, points.size() - 1};
  for (size_t stretch = 0; stretch < stretches; ++stretch) {
    std::optional<size_t> lowest;
    std::optional<size_t> highest;
    std::optional<size_t> not_finite;
    for (size_t i = 1 + inner * stretch / stretches; i < 1 + inner * (stretch + 1) / stretches; ++i) {
      if (!is_finite(points[i])) {
        not_finite = not_finite.value_or(i);
        continue;
      }
      if (points[i].value <= points[lowest.value_or(i)].value) lowest = i;
      if (points[i].value >= points[highest.value_or(i)].value) highest = i;
    }
    for (const auto& position : {lowest, highest, not_finite}) chosen.insert(position.value_or(0));
  }
  std::vector<Series::Point> kept;
  for (const size_t position : chosen) kept.push_back(points[position]);
  return kept;
}

}  // namespace onward
