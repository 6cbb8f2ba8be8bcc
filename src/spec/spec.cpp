#include "spec/spec.h"

#include <algorithm>

namespace onward {

Value Formula::evaluate(const Expression::Lookup& lookup) const {
  try {
    return expression.evaluate(lookup);
  } catch (const Error& error) {
    throw place.error(error.what());
  }
}

uint64_t Grid::crossed_cells() const {
  if (dimensions.empty() && !include.empty()) return 0;
  uint64_t cells = 1;
  // Capped, so that the product cannot overflow before the limit is checked.
  for (const Dimension& dimension : dimensions) cells = std::min(cells * dimension.rows(), kMostTrials + 1);
  return cells;
}

const Scenario* Spec::find_scenario(std::string_view name) const {
  const auto found = std::ranges::find(scenarios, name, &Scenario::name);
  return found == scenarios.end() ? nullptr : &*found;
}

}  // namespace onward
