#pragma once

#include "spec/tuning.h"
#include "tuning/samplers/random.h"

// Samplers work in the unit cube, in which an even spread is the spread that the spec asks for.
namespace onward {

using Point = std::vector<double>;

Value value_at(const Domain& domain, double position);
// NaN for a value that the domain does not have. A number beyond the range is at its end.
double position_in(const Domain& domain, const Value& value);
// The nearest number that a range has.
Value nearest_in(const Domain& domain, double number);

Fields values_at(const Space& space, const Point& point);
Point point_of(const Space& space, const Fields& params);

Point random_point(size_t dimensions, Random& random);
// Each seed gives its own scrambling of Sobol's sequence.
Point sobol_point(size_t dimensions, uint32_t index, uint64_t seed);

}  // namespace onward
