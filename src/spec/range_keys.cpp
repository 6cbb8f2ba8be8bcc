#include "spec/range_keys.h"

#include <cmath>

#include "base/number.h"
#include "spec/value_types.h"

namespace onward {
namespace {

constexpr size_t kMaxRangeValues = 1'000'000;

struct AxisRange {
  double from = 0;
  double to = 0;
  double step = 1;
  double factor = 0;  // It is 0 if the values are a step apart.
};

const Keys<AxisRange>& range_keys() {
  constexpr double kLargest = 1e15;  // Whole numbers are exact up to here.
  static const ValueType<double> bound = takes::number(-kLargest, kLargest, "a number from -1e15 to 1e15");
  static const ValueType<double> positive = takes::number(1e-300, kLargest, "a number above 0");
  static const Keys<AxisRange> keys{
      {"from", bound, &AxisRange::from, "The first value"},
      {"to", bound, &AxisRange::to, "No value is larger"},
      {"step", positive, &AxisRange::step, "What is added. Default 1."},
      {"factor", positive, &AxisRange::factor, "What is multiplied by, in place of a step"}};
  return keys;
}

// Drops the error of binary arithmetic, so that three steps of 0.1 give 0.3. `scale` is the largest operand.
double without_rounding_error(double value, double scale) {
  if (value == std::round(value)) return value;
  const int decimals = std::max(0, 13 - static_cast<int>(std::floor(std::log10(scale))));
  return number_value(fmt::format("{:.{}f}", value, decimals)) + 0.0;
}

std::vector<Value> read_range(const YamlNode& node, std::string_view name) {
  if (!node.is_map()) throw wrong_type(node, name, "a range, such as {from: 1, to: 64, factor: 2}");
  AxisRange range;
  range_keys().read_section(node, name, range);
  required(node, name, "from", "1");
  required(node, name, "to", "8");
  if (!(range.from <= range.to)) throw node.place.error("'to' must not be less than 'from'.");
  if (range.factor != 0 && (given(node, "step") || !(range.factor > 1) || range.from <= 0)) {
    throw node.place.error(
        "a 'factor' must be above 1, needs a 'from' above 0, and takes the place of 'step'.");
  }
  const double steps = range.factor == 0 ? (range.to - range.from) / range.step
                                         : std::log(range.to / range.from) / std::log(range.factor);
  if (!(steps < kMaxRangeValues)) {
    throw node.place.error(
        fmt::format("'{}' has more values than the limit of {}.", name, with_commas(kMaxRangeValues)));
  }
  std::vector<Value> values;
  for (double last = -HUGE_VAL;;) {
    const auto index = static_cast<double>(values.size());
    const double raw =
        range.factor == 0 ? range.from + index * range.step : range.from * std::pow(range.factor, index);
    const double value = without_rounding_error(raw, std::max(std::abs(raw), std::abs(range.from)));
    if (value > range.to && index > 0) return values;
    if (value <= std::exchange(last, value)) {
      throw node.place.error("these values are too close to tell apart.");
    }
    values.push_back(value == std::round(value) ? Value::integer(std::llround(value)) : Value::number(value));
  }
}

}  // namespace

ValueType<std::vector<Value>> range_type() { return {range_keys().type().schema, read_range}; }

}  // namespace onward
