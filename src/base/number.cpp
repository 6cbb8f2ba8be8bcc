#include "base/number.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>
#include <optional>

#include "base/text.h"

namespace onward {
namespace {

struct Decimal {
  bool negative = false;
  std::string_view whole;
  std::string_view fraction;
  std::string_view exponent;  // with its "e" and sign
};

bool take_sign(std::string_view& text) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  return negative;
}

std::string_view take_digits(std::string_view& text) {
  size_t length = 0;
  while (length < text.size() && is_digit(text[length])) ++length;
  const std::string_view digits = text.substr(0, length);
  text.remove_prefix(length);
  return digits;
}

std::optional<Decimal> as_decimal(std::string_view text) {
  Decimal decimal;
  decimal.negative = take_sign(text);
  decimal.whole = take_digits(text);
  if (text.starts_with('.')) {
    text.remove_prefix(1);
    decimal.fraction = take_digits(text);
  }
  if (decimal.whole.empty() && decimal.fraction.empty()) return std::nullopt;
  decimal.exponent = text;
  if (text.starts_with('e') || text.starts_with('E')) {
    text.remove_prefix(1);
    take_sign(text);
    if (take_digits(text).empty()) return std::nullopt;
  }
  return text.empty() ? std::optional(decimal) : std::nullopt;
}

std::optional<int64_t> power_of(const Decimal& decimal) {
  if (decimal.exponent.empty()) return 0;
  return parse_integer(decimal.exponent.substr(decimal.exponent[1] == '+' ? 2 : 1));
}

std::optional<uint64_t> as_hex_or_octal(std::string_view text) {
  if (!text.starts_with("0x") && !text.starts_with("0o")) return std::nullopt;
  uint64_t number = 0;
  const char* last = text.data() + text.size();
  const auto [end, error] = std::from_chars(text.data() + 2, last, number, text[1] == 'x' ? 16 : 8);
  return error == std::errc() && end == last ? std::optional(number) : std::nullopt;
}

std::optional<double> as_non_finite(std::string_view text) {
  if (is_one_of(text, ".nan .NaN .NAN")) return std::numeric_limits<double>::quiet_NaN();
  const double sign = take_sign(text) ? -1 : 1;
  if (is_one_of(text, ".inf .Inf .INF")) return sign * std::numeric_limits<double>::infinity();
  return std::nullopt;
}

std::optional<double> as_double(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  double number = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), number).ec != std::errc()) return std::nullopt;
  return number;
}

}  // namespace

bool spells_number(std::string_view spelling) {
  constexpr int64_t kMaxPower = 308;
  constexpr int64_t kSmallestPower = -400;
  const auto decimal = as_decimal(spelling);
  if (!decimal) return as_hex_or_octal(spelling) || as_non_finite(spelling);
  if (decimal->whole.size() > 1 && decimal->whole.front() == '0') return false;
  const auto power = power_of(*decimal);
  return power && *power <= kMaxPower && *power >= kSmallestPower && as_double(spelling);
}

std::optional<double> parse_number(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

double number_value(std::string_view spelling) {
  if (const auto integer = as_hex_or_octal(spelling)) return static_cast<double>(*integer);
  if (const auto finite = as_double(spelling)) return *finite;
  return as_non_finite(spelling).value_or(std::numeric_limits<double>::quiet_NaN());
}

std::string canonical_number(std::string_view spelling) {
  if (const auto integer = as_hex_or_octal(spelling)) return canonical_number(std::to_string(*integer));
  const auto decimal = as_decimal(spelling);
  if (!decimal) return spell_number(number_value(spelling));

  std::string digits = std::string(decimal->whole).append(decimal->fraction);
  int64_t power = power_of(*decimal).value_or(0) - static_cast<int64_t>(decimal->fraction.size());
  for (; !digits.empty() && digits.back() == '0'; ++power) digits.pop_back();
  if (digits.empty()) return "0";
  digits.erase(0, digits.find_first_not_of('0'));
  return (decimal->negative ? "-" : "") + digits + "e" + std::to_string(power);
}

std::string json_number(std::string_view spelling) {
  // Nearly all are JSON as they stand.
  if (is_digit(spelling.front()) &&
      std::ranges::all_of(spelling, [](char c) { return is_digit(c) || c == '.'; }) &&
      is_digit(spelling.back())) {
    return std::string(spelling);
  }
  if (const auto decimal = as_decimal(spelling)) {
    std::string json = decimal->negative ? "-" : "";
    json += decimal->whole.empty() ? "0" : decimal->whole;
    if (contains(spelling, ".")) json.append(".").append(decimal->fraction.empty() ? "0" : decimal->fraction);
    return json.append(decimal->exponent);
  }
  if (const auto integer = as_hex_or_octal(spelling)) return std::to_string(*integer);
  const double number = number_value(spelling);
  return std::isnan(number) ? R"("NaN")" : number > 0 ? R"("Infinity")" : R"("-Infinity")";
}

std::string spell_number(double number) {
  if (std::isnan(number)) return ".nan";
  if (std::isinf(number)) return number > 0 ? ".inf" : "-.inf";
  if (number == std::trunc(number) && std::abs(number) < 9e18) {
    return std::to_string(static_cast<int64_t>(number));
  }
  std::array<char, 40> text{};
  const bool tiny_or_huge = std::abs(number) < 1e-4 || std::abs(number) >= 9e18;
  const auto style = tiny_or_huge ? std::chars_format::scientific : std::chars_format::fixed;
  return {text.data(), std::to_chars(text.begin(), text.end(), number, style).ptr};
}

}  // namespace onward
