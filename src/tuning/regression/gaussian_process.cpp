#include "tuning/regression/gaussian_process.h"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>

#include "tuning/regression/hyperparameters.h"

namespace onward {

using namespace kernel;

struct GaussianProcess::Model {
  // Values are halved first, so that no difference of two overflows.
  double scaled(double value) const { return std::clamp((value / 2 - lowest / 2) / half_unit, -1e12, 1e12); }

  VectorXd filled_in(const Place& place) const {
    VectorXd filled = VectorXd::Map(place.data(), std::ssize(place));
    for (Index d = 0; d < filled.size(); ++d) {
      if (std::isnan(filled[d])) filled[d] = is_category[d] ? -1 : 0.5;
    }
    return filled;
  }

  Matern correlations_with(const VectorXd& place) const {
    ArrayXd squares = ArrayXd::Zero(points.rows());
    for (Index d = 0; d < place.size(); ++d) {
      squares += shape.weights[d] * squared_distances(points.col(d), place[d], is_category[d]);
    }
    return Matern(squares);
  }

  VectorXd solve(const VectorXd& vector) const {
    const auto lower = factor.triangularView<Eigen::Lower>();
    return lower.transpose().solve(lower.solve(vector));
  }

  double deviation_given(double explained) const {
    return std::sqrt(variance * std::max(1 - explained, 1e-12));
  }

  // Extends the Cholesky factor by a row.
  void add_point(const VectorXd& place, double noise) {
    const Index count = points.rows();
    const VectorXd row =
        factor.triangularView<Eigen::Lower>().solve(correlations_with(place).values.matrix());
    factor.conservativeResizeLike(MatrixXd::Zero(count + 1, count + 1));
    factor.row(count) << row.transpose(), std::sqrt(std::max(1 - row.squaredNorm(), 0.0) + noise);
    points.conservativeResize(count + 1, Eigen::NoChange);
    points.row(count) = place;
  }

  std::vector<bool> is_category;
  double lowest = 0;
  double highest = 0;
  double half_unit = 1;
  Hyperparameters shape;
  double mean = 0;
  double variance = 1;
  MatrixXd points;
  MatrixXd factor;  // Of the points' correlations with the noise, in its lower half.
  VectorXd residuals;
  VectorXd solved;
};

GaussianProcess::GaussianProcess(std::span<const Place> points, std::span<const double> values,
                                 const std::vector<bool>& is_category, const std::stop_token& stop)
    : model_(std::make_unique<Model>(Model{is_category})) {
  Model& model = *model_;
  std::vector<double> sorted(values.begin(), values.end());
  std::ranges::sort(sorted);
  model.lowest = sorted.front();
  model.highest = sorted.back();
  // The unit is the distance from the lowest value to the median of the others.
  const auto others = std::ranges::upper_bound(sorted, model.lowest);
  if (others != sorted.end()) {
    model.half_unit = std::max(others[(sorted.end() - others) / 2] / 2 - model.lowest / 2, 1e-300);
  }

  const Index count = std::ssize(values);
  model.points.resize(count, std::ssize(is_category));
  for (Index i = 0; i < count; ++i) model.points.row(i) = model.filled_in(points[i]);
  const auto given = VectorXd::Map(values.data(), count);
  model.shape = fit_hyperparameters(model.points, given.unaryExpr([&](double v) { return model.scaled(v); }),
                                    is_category, stop);

  MatrixXd correlations(count, count);
  for (Index i = 0; i < count; ++i) correlations.col(i) = model.correlations_with(model.points.row(i)).values;
  correlations.diagonal().array() += model.shape.noise;
  model.factor = Eigen::LLT<MatrixXd>(correlations).matrixLLT();
  model.residuals = given.unaryExpr([&](double value) { return warped(value); });
  const VectorXd of_ones = model.solve(VectorXd::Ones(count));
  model.mean = of_ones.dot(model.residuals) / of_ones.sum();
  model.residuals.array() -= model.mean;
  model.solved = model.solve(model.residuals);
  if (others != sorted.end()) model.variance = model.residuals.dot(model.solved) / static_cast<double>(count);
}

GaussianProcess::GaussianProcess(GaussianProcess&&) noexcept = default;
GaussianProcess::~GaussianProcess() = default;

double GaussianProcess::warped(double value) const {
  const double scaled = model_->scaled(value);
  return scaled < 0 ? scaled : model_->shape.knee * std::log1p(scaled / model_->shape.knee);
}

double GaussianProcess::unwarped(double value) const {
  const double knee = model_->shape.knee;
  return std::clamp(model_->lowest + 2 * knee * std::expm1(value / knee) * model_->half_unit, model_->lowest,
                    model_->highest);
}

double GaussianProcess::log_stretch_at(double value) const {
  return std::max(value, 0.0) / model_->shape.knee;
}

std::vector<Prediction> GaussianProcess::predict(std::span<const Place> places) const {
  if (places.empty()) return {};  // Eigen's solver must not get an empty matrix.
  const Model& model = *model_;
  MatrixXd correlations(model.points.rows(), std::ssize(places));
  for (Index i = 0; i < correlations.cols(); ++i) {
    correlations.col(i) = model.correlations_with(model.filled_in(places[i])).values;
  }
  const VectorXd means = correlations.transpose() * model.solved;
  model.factor.triangularView<Eigen::Lower>().solveInPlace(correlations);
  std::vector<Prediction> predictions(places.size());
  for (Index i = 0; i < means.size(); ++i) {
    predictions[i] = {model.mean + means[i], model.deviation_given(correlations.col(i).squaredNorm())};
  }
  return predictions;
}

double GaussianProcess::mean_at(const Place& place) const {
  return model_->mean +
         model_->solved.dot(model_->correlations_with(model_->filled_in(place)).values.matrix());
}

Prediction GaussianProcess::predict(const Place& place, std::vector<Prediction>& slopes) const {
  const Model& model = *model_;
  const VectorXd filled = model.filled_in(place);
  const Matern matern = model.correlations_with(filled);
  const VectorXd correlations = matern.values;
  const VectorXd solved = model.solve(correlations);
  const double deviation = model.deviation_given(correlations.dot(solved));
  slopes.assign(place.size(), {});
  for (Index d = 0; d < filled.size(); ++d) {
    if (model.is_category[d] || std::isnan(place[d])) continue;
    const VectorXd change =
        2 * model.shape.weights[d] * matern.slopes * (filled[d] - model.points.col(d).array());
    slopes[d] = {change.dot(model.solved), -model.variance * change.dot(solved) / deviation};
  }
  return {model.mean + correlations.dot(model.solved), deviation};
}

double GaussianProcess::explained_share() const {
  const Model& model = *model_;
  MatrixXd inverse = MatrixXd::Identity(model.factor.rows(), model.factor.cols());
  model.factor.triangularView<Eigen::Lower>().solveInPlace(inverse);
  const ArrayXd errors = model.solved.array() / inverse.colwise().squaredNorm().transpose().array();
  return 1 - errors.square().sum() / (model.residuals.array() - model.residuals.mean()).square().sum();
}

void GaussianProcess::assume(const Place& place, double value) {
  Model& model = *model_;
  model.add_point(model.filled_in(place), std::min(model.shape.noise, 1e-4));
  model.residuals.conservativeResize(model.residuals.size() + 1);
  model.residuals.tail(1) << value - model.mean;
  model.solved = model.solve(model.residuals);
}

}  // namespace onward
