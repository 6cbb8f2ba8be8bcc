#pragma once

#include <limits>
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
};

// What a sampler is given to choose one point.
struct SampleRequest {
  const Space& space;
  uint32_t index = 0;  // The number of the point in its study, from 0.
  uint64_t seed = 0;   // It is the same for all points of a study.
  // The study's other points. It is empty for a point that is drawn before any trial has run.
  std::vector<const Observation*> observations;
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

  // Returns at least one candidate, with the most promising first. The caller takes the first that is neither
  // excluded nor tried already, and falls back on random points. All chance must come from `random`, which
  // differs for each point, or from `request.seed`.
  virtual std::vector<Point> propose(const SampleRequest& request, Random& random) const = 0;
};

}  // namespace onward
