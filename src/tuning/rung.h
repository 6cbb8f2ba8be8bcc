#pragma once

#include <optional>
#include <vector>

namespace onward {

// The costs that trials have had at one rung of ASHA (Li et al., 2020). Lower is better.
class Rung {
 public:
  // What a cost must not exceed to be in the best 1/`factor` of those so far. Nothing for the first.
  std::optional<double> cutoff(double factor) const;
  void add(double cost);  // passes over what is not finite

 private:
  std::vector<double> sorted_;
};

}  // namespace onward
