#pragma once

#include <Eigen/Core>
#include <vector>

// The Matérn 5/2 kernel, with a length scale for each dimension. Only this folder includes it.
namespace onward::kernel {

using Eigen::ArrayXd;
using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

// Returns the squares of the distances along one dimension. Two different categories are 1 apart.
template <class Positions>
ArrayXd squared_distances(const Positions& positions, double from, bool is_category) {
  if (is_category) return (positions.array() != from).template cast<double>();
  return (positions.array() - from).square();
}

// The kernel at some distances, each of which has been divided by the length scales and squared.
struct Matern {
  explicit Matern(const ArrayXd& squares) {
    const ArrayXd reach = (5 * squares).sqrt();
    const ArrayXd decay = (-reach).exp();
    values = (1 + reach + reach.square() / 3) * decay;
    slopes = -5.0 / 6 * (1 + reach) * decay;
  }

  ArrayXd values;
  ArrayXd slopes;  // The derivatives by the squares.
};

}  // namespace onward::kernel
