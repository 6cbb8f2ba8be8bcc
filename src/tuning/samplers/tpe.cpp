#include "tuning/samplers/tpe.h"

#include <algorithm>
#include <numeric>
#include <span>

#include "tuning/samplers/pareto.h"
#include "tuning/samplers/sobol.h"

namespace onward {
namespace {

constexpr size_t kCandidates = 24;
constexpr double kGoodShare = 0.1;
constexpr size_t kMaxGood = 25;

// Returns one over the share of the cube that the choice at this position has.
double rarity_of(const Domain& domain, double position) {
  return domain.weights.empty() ? static_cast<double>(domain.choices.size())
                                : 1 / domain.weights[choice_at(domain, position)];
}

// A mixture with a kernel at each observation, and a flat one, so that no place is ever ruled out.
class Mixture {
 public:
  enum class Weights { equal, by_rank };

  Mixture(const Space& space, std::span<const Observation* const> observations, Weights weights,
          const Point& widths, double flat_weight)
      : space_(space),
        observations_(observations),
        widths_(widths),
        flat_weight_(observations.empty() ? 1 : flat_weight) {
    const auto count = static_cast<double>(observations.size());
    for (size_t rank = 0; rank < observations.size(); ++rank) {
      weights_.push_back(weights == Weights::equal ? 1 : std::pow(count - static_cast<double>(rank), 2));
    }
    const double sum = std::accumulate(weights_.begin(), weights_.end(), 0.0);
    for (double& weight : weights_) weight *= (1 - flat_weight_) / sum;
    for (size_t i = 0; i < observations.size(); ++i) {
      heights_.push_back(weights_[i] * height_of(observations[i]->point));
    }
  }

  double density(const Point& at) const {
    double sum = flat_weight_;
    for (size_t i = 0; i < observations_.size(); ++i) {
      const Point& centre = observations_[i]->point;
      double squares = 0;
      double factor = heights_[i];
      for (size_t d = 0; d < at.size(); ++d) {
        if (std::isnan(centre[d])) continue;
        if (std::isnan(at[d])) {
          factor /= height_along(d, centre[d]);
        } else if (!space_[d].is_choice()) {
          squares += std::pow((at[d] - centre[d]) / widths_[d], 2);
        } else {
          factor *=
              widths_[d] + (at[d] == centre[d] ? (1 - widths_[d]) * rarity_of(space_[d], centre[d]) : 0);
        }
      }
      if (squares < 80) sum += factor * std::exp(-squares / 2);
    }
    return sum;
  }

  Point sample(Random& random) const {
    Point point = random_point(space_.size(), random);
    size_t kernel = 0;
    for (double left = random.unit(); kernel < weights_.size() && (left -= weights_[kernel]) > 0;) ++kernel;
    for (size_t d = 0; kernel < weights_.size() && d < point.size(); ++d) {
      const double centre = observations_[kernel]->point[d];
      if (std::isnan(centre)) continue;
      if (space_[d].is_choice()) {
        if (random.unit() > widths_[d]) point[d] = centre;
        continue;
      }
      do {
        point[d] = centre + widths_[d] * random.normal();
      } while (point[d] < 0 || point[d] > 1);
    }
    return snapped(space_, std::move(point));
  }

 private:
  // Returns the height of a Gaussian that is cut off at the cube's walls.
  double height_along(size_t d, double centre) const {
    if (space_[d].is_choice() || std::isnan(centre)) return 1;
    const double reach = widths_[d] * std::numbers::sqrt2;
    return 2 / (reach * std::sqrt(std::numbers::pi) *
                (std::erf((1 - centre) / reach) + std::erf(centre / reach)));
  }

  double height_of(const Point& centre) const {
    double height = 1;
    for (size_t d = 0; d < centre.size(); ++d) height *= height_along(d, centre[d]);
    return height;
  }

  const Space& space_;
  std::span<const Observation* const> observations_;
  Point widths_;  // Each is a Gaussian's deviation or, for a choice, the chance of taking any value.
  std::vector<double> weights_;
  std::vector<double> heights_;
  double flat_weight_;
};

// Estimates the chance that a point fails. Failures come in whole regions, such as all large batches, so they
// reach further than the kernels around a good point.
class FailureModel {
 public:
  FailureModel(const Space& space, std::span<const Observation* const> observations) {
    std::ranges::copy_if(observations, std::back_inserter(failed_), &Observation::has_failed);
    if (failed_.empty()) return;
    const auto count = static_cast<double>(observations.size());
    Point widths;
    for (const Domain& domain : space) {
      widths.push_back(
          domain.is_choice() ? 0.2 : 0.3 * std::pow(count, -1 / (static_cast<double>(space.size()) + 4)));
    }
    share_ = static_cast<double>(failed_.size()) / count;
    failures_.emplace(space, failed_, Mixture::Weights::equal, widths, 0);
    all_.emplace(space, observations, Mixture::Weights::equal, widths, 1e-3 / count);
  }

  double chance_of_success(const Point& at) const {
    return failures_ && all_ ? std::max(1e-6, 1 - share_ * failures_->density(at) / all_->density(at)) : 1;
  }

 private:
  std::vector<const Observation*> failed_;
  double share_ = 0;
  std::optional<Mixture> failures_;
  std::optional<Mixture> all_;
};

// Kernels narrow as the good points gather, but no faster than the evidence grows.
Point widths_for(const Space& space, std::span<const Observation* const> good, size_t results) {
  const double narrowest = std::max(0.6 * std::sqrt(space.size()) / static_cast<double>(results + 1), 0.002);
  Point widths;
  for (size_t d = 0; d < space.size(); ++d) {
    double count = 0;
    double sum = 0;
    double squares = 0;
    for (const Observation* observation : good) {
      if (std::isnan(observation->point[d])) continue;
      count += 1;
      sum += observation->point[d];
      squares += std::pow(observation->point[d], 2);
    }
    const Domain& domain = space[d];
    const auto choices = static_cast<double>(domain.choices.size());
    const double spread =
        count > 1 ? std::sqrt(std::max(0.0, squares / count - std::pow(sum / count, 2))) : 0.3;
    const double half_step =
        domain.step > 0 && !domain.is_log ? 0.4 * domain.step / (domain.high - domain.low + domain.step) : 0;
    widths.push_back(domain.is_choice() ? 2 * choices / (count + 2 * choices)
                                        : std::max({spread / 2, narrowest, half_step}));
  }
  return widths;
}

// Returns what makes one cost of several. Each draw weighs the objectives anew, so that the draws spread
// along the Pareto front.
std::function<double(const Observation&)> random_trade_off(std::span<const Observation* const> observations,
                                                           Random& random) {
  std::vector<Costs> all;
  for (const Observation* seen : observations) {
    if (seen->has_result && !seen->other_costs.empty()) all.push_back(seen->costs());
  }
  if (all.empty()) return &Observation::cost;
  Costs lowest;
  Costs weights;
  for (size_t m = 0; m < all.front().size(); ++m) {
    std::ranges::sort(all, {}, [&](const Costs& costs) { return costs[m]; });
    lowest.push_back(all.front()[m]);
    const double spread = all[all.size() / 2][m] - lowest.back();
    weights.push_back(-std::log(random.unit()) / (spread > 0 ? spread : 1));
  }
  return [lowest, weights](const Observation& seen) {
    const Costs costs = seen.costs();
    double largest = 0;
    double sum = 0;
    for (size_t m = 0; m < std::min(costs.size(), weights.size()); ++m) {
      largest = std::max(largest, weights[m] * (costs[m] - lowest[m]));
      sum += weights[m] * (costs[m] - lowest[m]);
    }
    return largest + sum / 20;
  };
}

std::vector<const Observation*> best_first(std::span<const Observation* const> observations, Random& random) {
  const auto cost_of = random_trade_off(observations, random);
  std::vector<std::tuple<bool, double, double, double, size_t>> order;
  for (const Observation* seen : observations) {
    double excess = 0;
    for (const double each : seen->excesses) excess += std::max(each, 0.0);
    order.emplace_back(!seen->has_result, excess, seen->tier, cost_of(*seen), order.size());
  }
  std::ranges::sort(order);
  std::vector<const Observation*> sorted;
  sorted.reserve(order.size());
  for (const auto& entry : order) sorted.push_back(observations[std::get<4>(entry)]);
  return sorted;
}

// Returns candidates with the most promising first, or none if no observation has a result.
std::vector<Point> tpe_candidates(const SampleRequest& request, Random& random) {
  const Space& space = request.space;
  const std::vector<const Observation*> observations = best_first(request.observations, random);
  const size_t results = std::ranges::count(observations, true, &Observation::has_result);
  if (results == 0) return {};
  const size_t good_count =
      std::min(static_cast<size_t>(std::ceil(kGoodShare * static_cast<double>(results))), kMaxGood);
  const auto best = std::span(observations).first(good_count);
  Point widths = widths_for(space, best, results);
  // A front is long in some direction, which narrow kernels would never travel. So one at random is wide.
  if (!best.front()->other_costs.empty()) {
    double& width = widths[random.below(widths.size())];
    width = std::max(width, 0.4 * random.unit());
  }
  // The flat weight is the same for both, so that an unexplored place is neither better nor worse than the
  // average.
  const double flat = 1 / static_cast<double>(observations.size() + 1);
  const Mixture good(space, best, Mixture::Weights::by_rank, widths, flat);
  const Mixture bad(space, std::span(observations).subspan(good_count), Mixture::Weights::equal, widths,
                    flat);
  const FailureModel failures(space, observations);

  std::vector<std::pair<double, Point>> scored;
  for (size_t i = 0; i < kCandidates; ++i) {
    Point point = good.sample(random);
    const Point at = request.without_inactive(point);
    scored.emplace_back(bad.density(at) / good.density(at) / failures.chance_of_success(at),
                        std::move(point));
  }
  std::ranges::sort(scored);
  std::vector<Point> candidates;
  for (auto& [score, point] : scored) candidates.push_back(std::move(point));
  return candidates;
}

class TpeSampler final : public Sampler {
 public:
  std::string_view name() const override { return "tpe"; }
  uint32_t startup_points() const override { return 10; }
  std::vector<Point> propose(const SampleRequest& request, Random& random) const override {
    std::vector<Point> candidates = tpe_candidates(request, random);
    return candidates.empty() ? sobol_sampler().propose(request, random) : candidates;
  }
};

}  // namespace

const Sampler& tpe_sampler() {
  static const TpeSampler sampler;
  return sampler;
}

}  // namespace onward
