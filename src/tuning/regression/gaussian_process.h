#pragma once

#include <memory>
#include <span>
#include <stop_token>
#include <vector>

namespace onward {

// What a model expects of a value, without its noise.
struct Prediction {
  double mean = 0;
  double deviation = 0;
};

// Gaussian process regression over the unit cube. It learns a length scale for each dimension, the noise, and
// a warp that shrinks high values as far as makes the data most likely, so that a few diverged losses do not
// hide the differences between the good ones. Predictions are on that warped scale.
//
// A position that is NaN stands for a parameter that the point lacks. Const functions may be called from
// several threads.
class GaussianProcess {
 public:
  using Place = std::vector<double>;
  // A fit takes time by the cube of the points, and memory by their square times the dimensions.
  static constexpr size_t kMaxPoints = 400;
  static constexpr size_t kMaxDimensions = 100;

  // Fits at least one finite value. After a request to `stop` it soon returns, with a poor fit.
  GaussianProcess(std::span<const Place> points, std::span<const double> values,
                  const std::vector<bool>& is_category, const std::stop_token& stop = {});
  GaussianProcess(GaussianProcess&&) noexcept;
  ~GaussianProcess();

  double warped(double value) const;
  // The inverse of warped(), which stays within the values that were fitted.
  double unwarped(double value) const;
  // Returns the logarithm of how much a small difference at a warped value grows when it is unwarped.
  double log_stretch_at(double value) const;

  std::vector<Prediction> predict(std::span<const Place> places) const;
  // Does the same more quickly, without the deviations.
  double mean_at(const Place& place) const;
  // Also sets `slopes` to the derivatives of the mean and the deviation along each dimension.
  Prediction predict(const Place& place, std::vector<Prediction>& slopes) const;
  // Returns the share of the warped values' variance that it predicts when each is left out in turn.
  double explained_share() const;

  // Takes it that the warped value at a place is known, and keeps the hyperparameters.
  void assume(const Place& place, double value);

 private:
  struct Model;
  std::unique_ptr<Model> model_;
};

}  // namespace onward
