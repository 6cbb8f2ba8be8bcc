#include "tuning/samplers/gp.h"

#include "tuning/regression/minimize.h"
#include "tuning/samplers/acquisition.h"
#include "tuning/samplers/sobol.h"

namespace onward {
namespace {

// Returns how far a position stays from 0 and 1, which for a normal distribution are its far tails.
double margin_of(const Domain& domain) { return domain.deviation > 0 ? 1e-3 : 0; }

// Maximises the acquisition function, whose value is a point's worth. It tries random points, then climbs
// from the best of those, and then tries the neighbouring choices and steps.
class PointFinder {
 public:
  PointFinder(const SampleRequest& request, Random& random)
      : request_(request), space_(request.space), random_(random), acquisition_(request) {}

  std::vector<Point> find() {
    constexpr size_t kScattered = 600;
    constexpr size_t kClimbs = 4;
    std::vector<Point> points;
    points.reserve(kScattered);
    for (size_t i = 0; i < kScattered; ++i) points.push_back(i % 2 == 0 ? near_a_leader() : anywhere());
    add(points);

    points.clear();
    for (size_t i = 0; i < kClimbs; ++i) {
      // The best candidates tend to be on one hill, so the later climbs start further down the list.
      points.push_back(climb_from(candidates_[i * i * i].second));
    }
    add(points);
    add(neighbours_of(candidates_.front().second));
    add({climb_from(candidates_.front().second)});

    points.clear();
    for (auto& [worth, point] : candidates_) points.push_back(std::move(point));
    return points;
  }

 private:
  Point anywhere() { return random_point(space_.size(), random_); }

  Point near_a_leader() {
    Point point = anywhere();
    if (acquisition_.leaders().empty()) return point;
    const Point& leader = acquisition_.leaders()[random_.below(acquisition_.leaders().size())];
    const double reach = 0.3 * std::pow(0.02, random_.unit());
    for (size_t d = 0; d < point.size(); ++d) {
      if (std::isnan(leader[d]) || (space_[d].is_choice() && random_.unit() < reach)) continue;
      point[d] = std::clamp(leader[d] + (space_[d].is_choice() ? 0 : reach * random_.normal()), 0.0, 1.0);
    }
    return point;
  }

  Point climb_from(const Point& start) const {
    constexpr int kMaxEvaluations = 25;
    Point place = request_.without_inactive(start);
    const auto descent = [&](std::span<const double> at, std::span<double> gradient) {
      for (size_t d = 0; d < at.size(); ++d) place[d] = std::isnan(place[d]) ? NAN : at[d];
      const double worth = request_.stop.stop_requested() ? NAN : acquisition_.worth_of(place, gradient);
      for (double& slope : gradient) slope = -slope;
      return -worth;
    };
    Bounds bounds;
    for (size_t d = 0; d < start.size(); ++d) {
      const double margin = margin_of(space_[d]);
      bounds.low.push_back(space_[d].is_choice() ? start[d] : margin);
      bounds.high.push_back(space_[d].is_choice() ? start[d] : 1 - margin);
    }
    return minimize(descent, start, bounds, kMaxEvaluations);
  }

  std::vector<Point> neighbours_of(const Point& point) const {
    constexpr size_t kMaxChoices = 50;
    std::vector<Point> neighbours;
    for (size_t d = 0; d < point.size(); ++d) {
      const Domain& domain = space_[d];
      std::vector<Value> values(domain.choices.begin(),
                                domain.choices.begin() + std::min<int>(domain.choices.size(), kMaxChoices));
      if (domain.step > 0) {
        const double number = value_at(domain, point[d]).as_number();
        values = {nearest_in(domain, number - domain.step), nearest_in(domain, number + domain.step)};
      }
      for (const Value& value : values) neighbours.emplace_back(point)[d] = position_in(domain, value);
    }
    return neighbours;
  }

  void add(std::vector<Point> points) {
    std::vector<Point> active;
    for (Point& point : points) {
      for (size_t d = 0; d < point.size(); ++d) {
        const double margin = margin_of(space_[d]);
        point[d] = std::clamp(point[d], margin, 1 - margin);
      }
      point = snapped(space_, std::move(point));
      active.push_back(request_.without_inactive(point));
    }
    const std::vector<double> worths = acquisition_.worth_of(active);
    for (size_t i = 0; i < points.size(); ++i) candidates_.emplace_back(worths[i], std::move(points[i]));
    std::ranges::stable_sort(candidates_, std::greater<>(), &Candidate::first);
  }

  using Candidate = std::pair<double, Point>;

  const SampleRequest& request_;
  const Space& space_;
  Random& random_;
  Acquisition acquisition_;
  std::vector<Candidate> candidates_;  // The one of the highest worth is first.
};

class GpSampler final : public Sampler {
 public:
  std::string_view name() const override { return "gp"; }
  uint32_t startup_points() const override { return 6; }
  bool is_slow() const override { return true; }

  std::vector<Point> propose(const SampleRequest& request, Random& random) const override {
    const auto results = std::ranges::count(request.observations, true, &Observation::has_result);
    if (results >= 3) return PointFinder(request, random).find();
    std::vector<Point> points = sobol_sampler().propose(request, random);
    // People put a range around the value that they think best, so the middle comes first.
    for (size_t d = 0; request.index == 0 && d < request.space.size(); ++d) {
      if (!request.space[d].is_choice()) points.front()[d] = 0.5;
    }
    return points;
  }
};

}  // namespace

const Sampler& gp_sampler() {
  static const GpSampler sampler;
  return sampler;
}

}  // namespace onward
