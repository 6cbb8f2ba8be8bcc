#pragma once

#include <stop_token>

#include "tuning/regression/kernel.h"

namespace onward {

// What a Gaussian process learns about the shape of its data. Only this folder includes it.
struct Hyperparameters {
  Eigen::VectorXd weights;  // For each dimension, one over the square of its length scale.
  double noise = 0;         // The variance of the noise, as a share of the signal's.
  double knee = 0;          // The warp is linear below this value, and logarithmic above it.
};

// Returns the most probable hyperparameters. `points` has a row for each of `values`, whose lowest must be 0
// and whose median should be 1.
Hyperparameters fit_hyperparameters(const Eigen::MatrixXd& points, const Eigen::VectorXd& values,
                                    const std::vector<bool>& is_category, const std::stop_token& stop);

}  // namespace onward
