#pragma once

#include "tuning/samplers/space.h"

// The tree-structured Parzen estimator of Bergstra et al. (2011), with the joint kernels of Falkner et al.
// (2018).
namespace onward {

// This many points are spread evenly before there is anything to learn from.
constexpr uint32_t kTpeStartUp = 10;

struct Observation {
  Point point;  // NaN where a parameter is new to the space
  // Lower is better, by `tier` first. Those with no result, failed or still running, are never counted among
  // the good.
  bool has_result = false;
  double tier = 0;
  double cost = 0;
  bool has_failed = false;
};

// Candidates, the most promising first. None until some observation has a result.
std::vector<Point> tpe_candidates(const Space& space, std::vector<const Observation*> observations,
                                  Random& random);

}  // namespace onward
