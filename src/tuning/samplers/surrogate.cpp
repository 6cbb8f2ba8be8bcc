#include "tuning/samplers/surrogate.h"

namespace onward {

GaussianProcess fit_surrogate(const Space& space, std::span<const Observation* const> observations,
                              const std::function<double(const Observation&)>& value_of,
                              const std::stop_token& stop) {
  std::vector<bool> is_category;
  for (const Domain& domain : space) is_category.push_back(domain.is_category());
  std::vector<Point> points;
  std::vector<double> values;
  for (const Observation* observation : observations) {
    points.push_back(observation->point);
    values.push_back(value_of(*observation));
  }
  return {points, values, is_category, stop};
}

GaussianProcess fit_costs(const Space& space, std::span<const Observation* const> observations,
                          const std::stop_token& stop) {
  const bool has_tiers = std::ranges::any_of(observations, [](const Observation* o) { return o->tier > 0; });
  const auto rank_of = [&](const Observation& own) {
    return static_cast<double>(std::ranges::count_if(observations, [&](const Observation* other) {
      return std::pair(other->tier, other->cost) < std::pair(own.tier, own.cost);
    }));
  };
  return fit_surrogate(
      space, observations, [&](const Observation& own) { return has_tiers ? rank_of(own) : own.cost; }, stop);
}

}  // namespace onward
