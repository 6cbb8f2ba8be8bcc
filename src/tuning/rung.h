#pragma once

#include <optional>
#include <vector>

namespace onward {

// The costs that trials have had at one rung of ASHA, where a lower cost is better. One thread at a time may
// use it.
class Rung {
 public:
  // Returns the highest cost that is in the best 1/`factor` of those so far, or nothing if there are none.
  std::optional<double> cutoff(double factor) const;
  // Adds a cost, unless it is not finite.
  void add(double cost);

 private:
  std::vector<double> sorted_;
};

}  // namespace onward
