#pragma once

#include <vector>

#include "base/value.h"
#include "tuning/samplers/random.h"

// Samplers work in the unit cube, which has one dimension for each parameter. These functions map it to the
// parameters' values, so that an even spread in the cube is the spread that the spec asks for.
namespace onward {

// The values that one parameter may take: a list of choices, or a range of numbers.
struct Domain {
  std::string name;
  std::vector<Value> choices;  // It is empty for a range.
  double low = 0;
  double high = 0;
  double step = 0;  // With 0, any number in the range is allowed.
  bool is_log = false;

  bool is_choice() const { return !choices.empty(); }
};
using Space = std::vector<Domain>;

// A position in the unit cube.
using Point = std::vector<double>;

Value value_at(const Domain& domain, double position);
// The inverse of value_at. It returns NaN for a value that the domain does not have, and the nearer end for a
// number beyond the range.
double position_in(const Domain& domain, const Value& value);
// Returns the value of a range that is nearest to `number`.
Value nearest_in(const Domain& domain, double number);

Fields values_at(const Space& space, const Point& point);
Point point_of(const Space& space, const Fields& params);

Point random_point(size_t dimensions, Random& random);

}  // namespace onward
