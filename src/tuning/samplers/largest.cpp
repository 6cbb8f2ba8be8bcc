#include "tuning/samplers/largest.h"

#include <map>

namespace onward {
namespace {

// Values go by their index in the range here. The next to try is `aim`, which lies strictly between the
// others.
struct Gap {
  double low = 0;
  double aim = 0;
  double high = 0;

  bool is_closed() const { return high - low < 2; }
};

Gap halved(double low, double high) { return {low, std::floor((low + high) / 2), high}; }

Gap next_gap(const Domain& domain, const std::map<double, const Observation*>& tried) {
  double highest_ok = -1;
  double highest = -1;  // This is the highest below the first that is too large.
  double too_large = domain.size();
  for (const auto& [index, seen] : tried) {
    if (seen->is_too_large) {
      too_large = index;
      break;
    }
    highest = index;
    if (seen->has_result) highest_ok = index;
  }
  Gap gap = halved(highest, too_large);
  if (too_large == domain.size()) {
    const double doubled = 2 * highest + std::floor(std::max(domain.low, domain.step) / domain.step);
    gap.aim = highest < 0 ? 0 : std::min(doubled, too_large - 1);
  }
  // If the largest that fits has failed for another reason, the answer is the largest that works.
  if (!gap.is_closed() || highest_ok < 0 || highest_ok == highest) return gap;
  return halved(highest_ok, tried.upper_bound(highest_ok)->first);
}

class LargestSampler final : public Sampler {
 public:
  std::string_view name() const override { return "largest"; }
  uint32_t startup_points() const override { return 1; }
  bool bisects() const override { return true; }

  std::vector<Point> propose(const SampleRequest& request, Random& /*random*/) const override {
    constexpr int kMaxDistance = 1000;
    const Domain& domain = request.space.front();
    std::map<double, const Observation*> tried;
    for (const Observation* seen : request.observations) {
      if (std::isnan(seen->point.front())) continue;
      tried[std::round((value_at(domain, seen->point.front()).as_number() - domain.low) / domain.step)] =
          seen;
    }
    // The aim may be excluded, so the values around it follow.
    const Gap gap = next_gap(domain, tried);
    std::vector<Point> candidates;
    for (int distance = 0; distance < kMaxDistance; ++distance) {
      for (const double index : {gap.aim - distance, gap.aim + distance + 1}) {
        if (index <= gap.low || index >= gap.high) continue;
        candidates.push_back({position_in(domain, Value::number(domain.low + index * domain.step))});
      }
    }
    return candidates;
  }
};

}  // namespace

const Sampler& largest_sampler() {
  static const LargestSampler sampler;
  return sampler;
}

}  // namespace onward
