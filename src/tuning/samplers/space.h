#pragma once

#include <optional>
#include <vector>

#include "base/expression.h"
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
  std::vector<double> weights;  // Each choice's share, which sum to 1. It is empty if they are equal.
  // If the deviation is above 0, the number or its logarithm is normal, and the range only cuts off the
  // tails.
  double mean = 0;
  double deviation = 0;
  std::optional<Expression> when;  // A point has the parameter only if this holds.

  bool is_choice() const { return !choices.empty(); }
  // Returns whether its values have no order. Choices that are rising or falling numbers have one.
  bool is_category() const;
  // Counts its values, which for a range with no step are infinitely many.
  double size() const;
  // Returns whether the value is one of the choices, or lies in the range.
  bool has(const Value& value) const;
};
using Space = std::vector<Domain>;

// A position in the unit cube.
using Point = std::vector<double>;

// Returns the index of the choice at a position.
size_t choice_at(const Domain& domain, double position);
Value value_at(const Domain& domain, double position);
// The inverse of value_at. It returns NaN for a value that the domain does not have, and the nearer end for a
// number beyond the range.
double position_in(const Domain& domain, const Value& value);
// Returns the value of a range that is nearest to `number`.
Value nearest_in(const Domain& domain, double number);

// Moves a point to where it would really be tried, if it has choices or steps.
Point snapped(const Space& space, Point point);
Fields values_at(const Space& space, const Point& point);
// Takes the parameters whose conditions do not hold out of `values`. `others` gives the names that are not in
// the space. The conditions must not depend on themselves.
Fields without_inactive(const Space& space, Fields values, const Expression::Lookup& others);
Point point_of(const Space& space, const Fields& params);

Point random_point(size_t dimensions, Random& random);

}  // namespace onward
