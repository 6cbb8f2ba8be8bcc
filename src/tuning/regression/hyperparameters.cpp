#include "tuning/regression/hyperparameters.h"

#include <Eigen/Cholesky>
#include <cmath>

#include "tuning/regression/minimize.h"

namespace onward {
namespace {

using namespace kernel;

// A log-normal prior, which is cut off at `low` and `high`.
struct Prior {
  double median;
  double spread;
  double low;
  double high;
};

// The variables are the logarithms of the length scales, then of the noise, and then of the knee.
std::vector<Prior> priors_for(const std::vector<bool>& is_category) {
  const double typical = 0.4 * std::sqrt(is_category.size());
  std::vector<Prior> priors;
  priors.reserve(is_category.size() + 2);
  for (const bool category : is_category) priors.push_back({typical * (category ? 2 : 1), 1, 0.01, 100});
  priors.push_back({1e-3, 3, 1e-9, 10});
  priors.push_back({1, 1.5, 0.02, 1000});
  return priors;
}

Hyperparameters from_logarithms(std::span<const double> at) {
  const Index dimensions = std::ssize(at) - 2;
  return {(-2 * ArrayXd::Map(at.data(), dimensions)).exp(), std::exp(at[dimensions]), std::exp(at.back())};
}

// The negative logarithm of the marginal likelihood, with the mean and the variance at their best values.
class Likelihood {
 public:
  Likelihood(const MatrixXd& points, const VectorXd& values, const std::vector<bool>& is_category)
      : values_(values), count_(values.size()), squares_(count_ * (count_ - 1) / 2, points.cols()) {
    for_each_column([&](Index i, Index first, Index below) {
      for (Index d = 0; d < points.cols(); ++d) {
        squares_.col(d).segment(first, below) =
            squared_distances(points.col(d).tail(below), points(i, d), is_category[d]);
      }
    });
  }

  double operator()(std::span<const double> at, std::span<double> gradient) const {
    const auto [weights, noise, knee] = from_logarithms(at);
    const Matern matern(squares_ * weights);
    MatrixXd covariance = MatrixXd::Identity(count_, count_) * (1 + noise);
    for_each_column([&](Index i, Index first, Index below) {
      covariance.col(i).tail(below) = matern.values.segment(first, below);
    });
    const Eigen::LLT<MatrixXd> factor(covariance);
    if (factor.info() != Eigen::Success) return NAN;
    const MatrixXd inverse = inverse_of(factor.matrixLLT());

    const ArrayXd logarithms = (values_ / knee).log1p();
    const VectorXd warped = knee * logarithms;
    const VectorXd of_ones = factor.solve(VectorXd::Ones(count_));
    const VectorXd residuals = warped.array() - of_ones.dot(warped) / of_ones.sum();
    const VectorXd solved = factor.solve(residuals);
    const double variance = residuals.dot(solved) / static_cast<double>(count_);

    VectorXd by_pair(squares_.rows());
    for_each_column([&](Index i, Index first, Index below) {
      by_pair.segment(first, below) = inverse.col(i).tail(below) - solved[i] / variance * solved.tail(below);
    });
    by_pair.array() *= matern.slopes;
    VectorXd::Map(gradient.data(), weights.size()) =
        -2 * weights.cwiseProduct(squares_.transpose() * by_pair);
    gradient[weights.size()] = noise / 2 * (inverse.trace() - solved.squaredNorm() / variance);
    const VectorXd shares = values_ / (knee + values_);
    gradient.back() = solved.dot(warped - knee * shares) / variance - shares.sum();
    // The last term allows for the warp, so that the likelihood is that of the values themselves.
    return static_cast<double>(count_) / 2 * std::log(variance) +
           factor.matrixLLT().diagonal().array().log().sum() + logarithms.sum();
  }

 private:
  // Passes each column's index, the index of its first pair, and the number of rows below the diagonal.
  template <class Visit>
  void for_each_column(const Visit& visit) const {
    for (Index i = 0, first = 0; i < count_; first += count_ - ++i) visit(i, first, count_ - i - 1);
  }

  // Returns the lower half of the inverse, from a Cholesky factor. Going by blocks skips most of the zeros.
  MatrixXd inverse_of(const MatrixXd& factor) const {
    constexpr Index kBlock = 24;
    MatrixXd inverse = MatrixXd::Identity(count_, count_);
    for (Index first = 0; first < count_; first += kBlock) {
      const Index rest = count_ - first;
      const auto lower = factor.bottomRightCorner(rest, rest).triangularView<Eigen::Lower>();
      auto columns = inverse.block(first, first, rest, std::min(kBlock, rest));
      lower.solveInPlace(columns);
      lower.transpose().solveInPlace(columns);
    }
    return inverse;
  }

  ArrayXd values_;
  Index count_;
  MatrixXd squares_;  // A row for each pair of points, and a column for each dimension.
};

}  // namespace

Hyperparameters fit_hyperparameters(const MatrixXd& points, const VectorXd& values,
                                    const std::vector<bool>& is_category, const std::stop_token& stop) {
  constexpr Index kQuickToFit = 100;
  const std::vector<Prior> priors = priors_for(is_category);
  std::vector<double> place;
  Bounds bounds;
  for (const Prior& prior : priors) {
    place.push_back(std::log(prior.median));
    bounds.low.push_back(std::log(prior.low));
    bounds.high.push_back(std::log(prior.high));
  }
  const auto improve = [&](Index count, int evaluations) {
    const Eigen::ArrayXi rows =
        ArrayXd::LinSpaced(count, 0, static_cast<double>(values.size() - 1)).round().cast<int>();
    const Likelihood likelihood(points(rows, Eigen::all), values(rows), is_category);
    const auto with_priors = [&](std::span<const double> at, std::span<double> gradient) {
      double sum = stop.stop_requested() ? NAN : likelihood(at, gradient);
      for (size_t i = 0; i < priors.size(); ++i) {
        const double deviations = (at[i] - std::log(priors[i].median)) / priors[i].spread;
        sum += deviations * deviations / 2;
        gradient[i] += deviations / priors[i].spread;
      }
      return sum;
    };
    place = minimize(with_priors, place, bounds, evaluations);
  };
  // The cost grows with the cube of the count, so most of the steps are taken on some of the points.
  improve(std::min(values.size(), kQuickToFit), 30);
  if (values.size() > kQuickToFit) improve(values.size(), 6);
  return from_logarithms(place);
}

}  // namespace onward
