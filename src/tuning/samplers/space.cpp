#include "tuning/samplers/space.h"

#include <algorithm>
#include <boost/random/sobol.hpp>

#include "base/error.h"
#include "base/number.h"

namespace onward {
namespace {

double last_in(const Domain& domain) {
  return domain.step > 0
             ? domain.low + std::floor((domain.high - domain.low) / domain.step + 1e-9) * domain.step
             : domain.high;
}

double scaled(const Domain& domain, double number) { return domain.is_log ? std::log(number) : number; }

// Half a step beyond the first and the last value, so that those are as likely as the others.
std::pair<double, double> ends_of(const Domain& domain) {
  const double low = domain.low - domain.step / 2;
  return {scaled(domain, domain.is_log ? std::max(low, domain.low / 2) : low),
          scaled(domain, last_in(domain) + domain.step / 2)};
}

// Owen's scrambling: whether a bit is flipped depends on the bits above it, which keeps the points as evenly
// spread.
double scrambled(uint32_t bits, uint64_t seed) {
  uint32_t flips = 0;
  for (int depth = 0; depth < 32; ++depth) {
    flips |=
        static_cast<uint32_t>(Hasher().add(seed).add(depth).add(uint64_t{bits} >> (32 - depth)).digest() & 1)
        << (31 - depth);
  }
  return ((bits ^ flips) + 0.5) * 0x1p-32;
}

}  // namespace

Value nearest_in(const Domain& domain, double number) {
  if (domain.step > 0) number = domain.low + std::round((number - domain.low) / domain.step) * domain.step;
  number = std::clamp(number, domain.low, last_in(domain));
  if (number == std::trunc(number)) return Value::number(number);
  // Few enough digits to read, and enough to tell a hundred thousand values of the range apart.
  const double width = domain.is_log ? std::min(number, domain.high - domain.low) : domain.high - domain.low;
  const double lost = width > 0 ? std::clamp(std::ceil(std::log10(std::abs(number) / width)), 0.0, 9.0) : 9;
  const double rounded =
      number_value(fmt::format("{:.{}g}", number, domain.step > 0 ? 12 : 6 + static_cast<int>(lost)));
  return Value::number(std::clamp(rounded, domain.low, domain.high));
}

Value value_at(const Domain& domain, double position) {
  const size_t count = domain.choices.size();
  if (domain.is_choice()) {
    return domain.choices[std::min(static_cast<size_t>(position * static_cast<double>(count)), count - 1)];
  }
  const auto [from, to] = ends_of(domain);
  const double number = std::lerp(from, to, position);
  return nearest_in(domain, domain.is_log ? std::exp(number) : number);
}

double position_in(const Domain& domain, const Value& value) {
  if (domain.is_choice()) {
    const auto found = std::ranges::find(domain.choices, value.canonical(), &Value::canonical);
    return found == domain.choices.end() ? NAN
                                         : (static_cast<double>(found - domain.choices.begin()) + 0.5) /
                                               static_cast<double>(domain.choices.size());
  }
  const auto [from, to] = ends_of(domain);
  if (!value.is(Value::Kind::number)) return NAN;
  return from == to ? 0.5
                    : (scaled(domain, std::clamp(value.as_number(), domain.low, last_in(domain))) - from) /
                          (to - from);
}

Fields values_at(const Space& space, const Point& point) {
  Fields values;
  for (size_t i = 0; i < space.size(); ++i) values.push_back({space[i].name, value_at(space[i], point[i])});
  return values;
}

Point point_of(const Space& space, const Fields& params) {
  Point point;
  for (const Domain& domain : space) {
    const Value* value = find_field(params, domain.name);
    point.push_back(value ? position_in(domain, *value) : NAN);
  }
  return point;
}

Point random_point(size_t dimensions, Random& random) {
  Point point(dimensions);
  for (double& position : point) position = random.unit();
  return point;
}

Point sobol_point(size_t dimensions, uint32_t index, uint64_t seed) {
  // Boost leaves out the first point, the origin, without which the first 2^n are not balanced.
  boost::random::sobol_engine<uint32_t, 32> engine(dimensions);
  if (index > 0) engine.seed(index - 1);
  Point point;
  for (size_t i = 0; i < dimensions; ++i) {
    point.push_back(scrambled(index > 0 ? engine() : 0, Hasher().add(seed).add(i).digest()));
  }
  return point;
}

}  // namespace onward
