#include "tuning/regression/minimize.h"

#include <LBFGSB.h>

#include <cmath>
#include <stdexcept>

namespace onward {

std::vector<double> minimize(const SmoothFunction& function, std::vector<double> start, const Bounds& bounds,
                             int max_evaluations) {
  using Eigen::VectorXd;
  const auto copy_of = [](const std::vector<double>& numbers) {
    return VectorXd(VectorXd::Map(numbers.data(), std::ssize(numbers)));
  };
  VectorXd place = copy_of(start);
  std::vector<double> best = std::move(start);
  double lowest = HUGE_VAL;
  auto evaluate = [&](const VectorXd& at, VectorXd& gradient) {
    const double value = function({at.data(), best.size()}, {gradient.data(), best.size()});
    if (!std::isfinite(value) || !gradient.allFinite()) throw std::runtime_error("not finite");
    if (value < lowest) {
      lowest = value;
      best.assign(at.data(), at.data() + at.size());
    }
    if (--max_evaluations == 0) throw std::runtime_error("out of evaluations");
    return value;
  };
  LBFGSpp::LBFGSBParam<double> settings;
  settings.epsilon = 1e-3;
  settings.delta = 1e-5;
  try {
    double value = 0;
    LBFGSpp::LBFGSBSolver<double>(settings).minimize(evaluate, place, value, copy_of(bounds.low),
                                                     copy_of(bounds.high));
  } catch (const std::exception&) {
    // The library too throws when it can get no further, and then the best place so far is the answer.
  }
  return best;
}

}  // namespace onward
