#pragma once

#include <functional>
#include <span>
#include <vector>

namespace onward {

// Returns a function's value at `at`, and writes its gradient there.
using SmoothFunction = std::function<double(std::span<const double> at, std::span<double> gradient)>;

// The lowest and the highest value of each variable. Equal ends hold a variable fixed.
struct Bounds {
  std::vector<double> low;
  std::vector<double> high;
};

// Runs L-BFGS-B from `start`, and returns the best place that it saw. It ends early at a value that is not
// finite, which is also how a function can cancel it.
std::vector<double> minimize(const SmoothFunction& function, std::vector<double> start, const Bounds& bounds,
                             int max_evaluations);

}  // namespace onward
