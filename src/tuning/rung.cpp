#include "tuning/rung.h"

#include <algorithm>
#include <cmath>

namespace onward {

std::optional<double> Rung::cutoff(double factor) const {
  if (sorted_.empty()) return std::nullopt;
  const double rank = static_cast<double>(sorted_.size() - 1) / factor;
  const auto below = static_cast<size_t>(rank);
  return std::lerp(sorted_[below], sorted_[std::min(below + 1, sorted_.size() - 1)], rank - std::floor(rank));
}

void Rung::add(double cost) {
  if (std::isfinite(cost)) sorted_.insert(std::ranges::upper_bound(sorted_, cost), cost);
}

}  // namespace onward
