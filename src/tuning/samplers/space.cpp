#include "tuning/samplers/space.h"

#include <algorithm>
#include <boost/math/special_functions/erf.hpp>
#include <map>
#include <numeric>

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

double centre_of_choice(const Domain& domain, size_t index) {
  if (domain.weights.empty()) {
    return (static_cast<double>(index) + 0.5) / static_cast<double>(domain.choices.size());
  }
  const auto before = std::span(domain.weights).first(index);
  return std::accumulate(before.begin(), before.end(), domain.weights[index] / 2);
}

double normal_quantile(double chance) {
  return -std::numbers::sqrt2 * boost::math::erfc_inv(2 * std::clamp(chance, 1e-16, 1 - 1e-16));
}

}  // namespace

bool Domain::is_category() const {
  const auto is_number = [](const Value& value) { return value.is(Value::Kind::number); };
  return !std::ranges::all_of(choices, is_number) ||
         !(std::ranges::is_sorted(choices, {}, &Value::as_number) ||
           std::ranges::is_sorted(choices, std::greater<>(), &Value::as_number));
}

double Domain::size() const {
  if (is_choice()) return static_cast<double>(choices.size());
  return step > 0 ? std::round((last_in(*this) - low) / step) + 1 : low == high ? 1 : HUGE_VAL;
}

bool Domain::has(const Value& value) const {
  if (is_choice()) return !std::isnan(position_in(*this, value));
  return value.is(Value::Kind::number) && value.as_number() >= low && value.as_number() <= high;
}

size_t choice_at(const Domain& domain, double position) {
  const size_t count = domain.choices.size();
  if (domain.weights.empty()) {
    return std::min(static_cast<size_t>(position * static_cast<double>(count)), count - 1);
  }
  size_t index = 0;
  while (index + 1 < count && (position -= domain.weights[index]) >= 0) ++index;
  return index;
}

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
  if (domain.is_choice()) return domain.choices[choice_at(domain, position)];
  const auto [from, to] = ends_of(domain);
  const double number = domain.deviation > 0 ? domain.mean + domain.deviation * normal_quantile(position)
                                             : std::lerp(from, to, position);
  return nearest_in(domain, domain.is_log ? std::exp(number) : number);
}

double position_in(const Domain& domain, const Value& value) {
  if (domain.is_choice()) {
    const auto found = std::ranges::find(domain.choices, value.canonical(), &Value::canonical);
    return found == domain.choices.end() ? NAN : centre_of_choice(domain, found - domain.choices.begin());
  }
  if (!value.is(Value::Kind::number)) return NAN;
  const double number = scaled(domain, std::clamp(value.as_number(), domain.low, last_in(domain)));
  if (domain.deviation > 0) {
    return std::erfc((domain.mean - number) / domain.deviation / std::numbers::sqrt2) / 2;
  }
  const auto [from, to] = ends_of(domain);
  return from == to ? 0.5 : (number - from) / (to - from);
}

Point snapped(const Space& space, Point point) {
  for (size_t d = 0; d < point.size(); ++d) {
    if (space[d].is_choice() || space[d].step > 0) {
      point[d] = position_in(space[d], value_at(space[d], point[d]));
    }
  }
  return point;
}

Fields values_at(const Space& space, const Point& point) {
  Fields values;
  for (size_t i = 0; i < space.size(); ++i) values.push_back({space[i].name, value_at(space[i], point[i])});
  return values;
}

Fields without_inactive(const Space& space, Fields values, const Expression::Lookup& others) {
  if (std::ranges::none_of(space, [](const Domain& domain) { return domain.when.has_value(); })) {
    return values;
  }
  std::map<std::string, bool> is_active;
  Expression::Lookup lookup;
  const auto decide = [&](const Domain& domain) {
    if (!is_active.contains(domain.name)) {
      is_active.emplace(domain.name, !domain.when || domain.when->holds(lookup));
    }
    return is_active.at(domain.name);
  };
  lookup = [&](const std::string& name) {
    const auto domain = std::ranges::find(space, name, &Domain::name);
    if (domain == space.end()) return others(name);
    const Value* value = find_field(values, name);
    return value && decide(*domain) ? *value : Value();
  };
  for (const Domain& domain : space) decide(domain);
  std::erase_if(values, [&](const Field& value) { return !is_active.at(value.name); });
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

}  // namespace onward
