#pragma once

#include "tuning/samplers/pareto.h"
#include "tuning/samplers/surrogate.h"

namespace onward {

// Says how much a point is worth trying: the logarithm of its expected improvement, times the chances that it
// keeps each constraint and does not fail. With several objectives, the improvement is the volume that it
// would add to what the Pareto front beats.
class Acquisition {
 public:
  // Fits a model of each objective, of each constraint and of failure. Some observation must have a result.
  explicit Acquisition(const SampleRequest& request);

  std::vector<double> worth_of(std::span<const Point> points) const;
  // Also writes the gradient.
  double worth_of(const Point& point, std::span<double> gradient) const;
  // Returns the tried points near which an improvement is most likely.
  const std::vector<Point>& leaders() const { return leaders_; }

 private:
  using Observations = std::vector<const Observation*>;

  void fit_models(const SampleRequest& request, const Observations& results, const Observations& failures);
  void assume_results(const Observations& results, const Observations& failures, const Observations& running);
  void find_unbeaten_region(const Observations& results, const Observations& running);
  double worth_of(std::span<const Prediction> predictions) const;

  // The objectives come first. Each later model has a value that should not be above 0.
  std::vector<GaussianProcess> models_;
  size_t objectives_ = 1;
  std::vector<CostBox> boxes_;  // It is empty until some point is feasible.
  std::vector<double> box_weights_;
  std::vector<Point> leaders_;
};

}  // namespace onward
