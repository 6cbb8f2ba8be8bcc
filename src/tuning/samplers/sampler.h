#pragma once

#include <algorithm>
#include <functional>
#include <limits>
#include <stop_token>
#include <string_view>

#include "tuning/samplers/space.h"

namespace onward {

// A point that a search has drawn, and how its trials did.
struct Observation {
  // A position is NaN if the point lacks its parameter, which is conditional or joined the space later.
  Point point;
  // It is false for a point that has failed or is still running. Such a point never counts as good.
  bool has_result = false;
  // A lower tier is better, whatever the costs. A trial that ASHA stopped earlier has a higher one.
  double tier = 0;
  double cost = 0;  // A lower one is better.
  bool has_failed = false;
  bool is_too_large = false;  // Whether it ran out of memory.
  // A point that ASHA stopped lacks these two.
  std::vector<double> other_costs;  // Those of the objectives after the first.
  std::vector<double> excesses;     // For each constraint, a number that is above 0 if the point breaks it.

  bool is_feasible() const {
    return std::ranges::none_of(excesses, [](double excess) { return excess > 0; });
  }
  // Returns the costs of all the objectives.
  std::vector<double> costs() const {
    std::vector<double> all{cost};
    all.insert(all.end(), other_costs.begin(), other_costs.end());
    return all;
  }
};

// What a sampler is given to choose one point.
struct SampleRequest {
  const Space& space;
  uint32_t index = 0;  // The number of the point in its study, from 0.
  uint64_t seed = 0;   // It is the same for all points of a study.
  // The study's other points. It is empty for a point that is drawn before any trial has run.
  std::vector<const Observation*> observations;
  // Returns a point with NaN for the parameters that it would lack, because their conditions do not hold.
  std::function<Point(Point)> without_inactive = [](Point point) { return point; };
  std::stop_token stop;  // It tells a slow sampler that its answer is no longer wanted.
};

// A method of choosing the points of a search, which a spec names as `search.method`. A sampler has no state,
// so a resumed run draws what an uninterrupted one would have, and any thread may call it.
// tests/unit/sampler_contract_test.cpp holds every sampler to this contract.
class Sampler {
 public:
  static constexpr uint32_t kNeverLearns = std::numeric_limits<uint32_t>::max();

  virtual ~Sampler() = default;

  virtual std::string_view name() const = 0;
  // Returns how many points it draws before it uses results. Those are all drawn when the run starts.
  virtual uint32_t startup_points() const { return kNeverLearns; }
  bool learns() const { return startup_points() != kNeverLearns; }
  // Returns whether it can take so long that the coordinator should not wait for it.
  virtual bool is_slow() const { return false; }
  // Returns whether it looks for a boundary and not for the best objective. It is then asked only once all
  // the study's trials have finished, and the study ends when it has no candidate that can be taken.
  virtual bool bisects() const { return false; }

  // Unless it bisects, it returns at least one candidate, with the most promising first. The caller takes the
  // first that is neither excluded nor tried already, and falls back on random points. All chance must come
  // from `random`, which differs for each point, or from `request.seed`.
  virtual std::vector<Point> propose(const SampleRequest& request, Random& random) const = 0;
};

}  // namespace onward
