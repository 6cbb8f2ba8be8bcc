#include "base/units.h"

#include <fmt/core.h>

#include <array>
#include <charconv>
#include <cmath>
#include <ctime>

#include "base/text.h"

namespace onward {
namespace {

constexpr double kMaxSeconds = 100 * 365 * 86400.0;

std::optional<double> take_number(std::string_view& text) {
  double number = 0;
  if (text.empty() || !(is_digit(text.front()) || text.front() == '.')) return std::nullopt;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc()) return std::nullopt;
  text = trim(text.substr(end - text.data()));
  return number;
}

std::optional<double> take_time_unit(std::string_view& text) {
  size_t length = 0;
  while (length < text.size() && is_letter(text[length])) ++length;
  const std::string_view unit = text.substr(0, length);
  text = trim(text.substr(length));
  if (unit == "ms") return 0.001;
  if (is_one_of(unit, "s sec secs second seconds")) return 1;
  if (is_one_of(unit, "m min mins minute minutes")) return 60;
  if (is_one_of(unit, "h hr hour hours")) return 3600;
  if (is_one_of(unit, "d day days")) return 86400;
  return std::nullopt;
}

// Only H:MM:SS: tools disagree on whether 1:30 is minutes or hours.
std::optional<double> clock_seconds(std::string_view text) {
  const auto parts = split(text, ':');
  if (parts.size() != 3) return std::nullopt;
  double seconds = 0;
  for (size_t i = 0; i < parts.size(); ++i) {
    std::string_view part = parts[i];
    const auto number = take_number(part);
    if (!number || !part.empty() || (i > 0 && *number >= 60)) return std::nullopt;
    seconds = seconds * 60 + *number;
  }
  return seconds;
}

std::optional<double> unit_seconds(std::string_view text) {
  double seconds = 0;
  for (bool first = true; first || !text.empty(); first = false) {
    const auto number = take_number(text);
    if (number && first && text.empty()) return number;
    const auto unit = take_time_unit(text);
    if (!number || !unit) return std::nullopt;
    seconds += *number * *unit;
  }
  return seconds;
}

std::string three_digits(double number, std::string_view unit) {
  const double size = std::abs(number);
  return fmt::format("{:.{}f} {}", number, size >= 99.95 ? 0 : size >= 9.995 ? 1 : 2, unit);
}

}  // namespace

std::optional<Duration> parse_duration(std::string_view text) {
  text = trim(text);
  const auto seconds = contains(text, ":") ? clock_seconds(text) : unit_seconds(text);
  if (!seconds || *seconds > kMaxSeconds) return std::nullopt;
  return Duration(std::llround(*seconds * 1e6));
}

std::optional<uint64_t> parse_size(std::string_view text) {
  text = trim(text);
  auto bytes = take_number(text);
  const std::string unit = lower(text);
  if (!bytes) return std::nullopt;
  if (!unit.empty() && unit != "b") {
    const size_t power = std::string_view("kmgt").find(unit.front());
    if (power == std::string_view::npos || (unit.size() > 1 && !is_one_of(unit.substr(1), "b i ib"))) {
      return std::nullopt;
    }
    *bytes *= std::pow(1024.0, static_cast<double>(power + 1));
  }
  return *bytes < 1e18 ? std::optional<uint64_t>(std::llround(*bytes)) : std::nullopt;
}

std::optional<Timestamp> parse_timestamp(std::string_view text) {
  const std::string plain = replace_all(replace_all(trim(text), "/", "-"), "T", " ");
  tm parts{};
  const char* after = strptime(plain.c_str(), "%Y-%m-%d %H:%M:%S", &parts);
  if (!after || plain.find('-') != 4) return std::nullopt;
  std::string_view rest = after;
  const double fraction = take_number(rest).value_or(0);
  tm zone{};
  if (!rest.empty() && !strptime(rest.data(), "%z", &zone)) return std::nullopt;
  return Timestamp(std::chrono::seconds(timegm(&parts) - zone.tm_gmtoff)) +
         Duration(std::llround(fraction * 1e6));
}

std::string_view unit_in_name(std::string_view name) {
  if (name.ends_with("bytes_per_s") || name.ends_with("bytes_per_second")) return "bytes/s";
  if (name == "gpu_utilization_mean") return "%";
  const size_t mark = name.rfind('_');
  if (mark == std::string_view::npos || name.substr(0, mark).ends_with("_per")) return "";
  const std::string_view last = name.substr(mark + 1);
  return is_one_of(last, "s ms us ns bytes") ? last : name.ends_with("energy_j") ? "J" : "";
}

std::optional<double> seconds_per(std::string_view unit) {
  if (unit == "ns") return 1e-9;
  if (is_one_of(unit, "us µs")) return 1e-6;
  const auto seconds = take_time_unit(unit);
  return unit.empty() ? seconds : std::nullopt;
}

std::string format_quantity(double number, std::string_view unit) {
  if (std::isnan(number)) return "NaN";
  if (std::isinf(number)) return number > 0 ? "Infinity" : "-Infinity";
  if (const auto seconds = seconds_per(unit)) return format_measured(number * *seconds);
  if (is_one_of(unit, "bytes B bytes/s")) return format_bytes(number) + (unit.ends_with("/s") ? "/s" : "");
  if (is_one_of(unit, "KiB MiB GiB")) {
    return format_bytes(number * static_cast<double>(parse_size("1" + std::string(unit)).value_or(1)));
  }
  const bool is_whole = std::abs(number) < 1e15 && (number == std::trunc(number) || std::abs(number) >= 1000);
  return (is_whole ? fmt::format("{:.0f}", number) : fmt::format("{:.4g}", number)) +
         (unit.empty() || unit == "%" ? "" : " ") + std::string(unit);
}

std::string format_measured(double seconds) {
  const double size = std::abs(seconds);
  if (size >= 600 && size < kMaxSeconds) return format_span(Duration(std::llround(seconds * 1e6)));
  if (size >= 0.9995) return three_digits(seconds, "s");
  if (size >= 0.9995e-3) return three_digits(seconds * 1e3, "ms");
  if (size >= 0.9995e-6) return three_digits(seconds * 1e6, "µs");
  return size == 0 ? "0 s" : three_digits(seconds * 1e9, "ns");
}

std::string format_span(Duration duration) {
  const double exact = to_seconds(duration);
  if (exact > 0 && exact < 1) return fmt::format("{:.3g}ms", exact * 1e3);
  if (exact < 59.95) return fmt::format("{:.3g}s", exact);
  const int64_t seconds = std::llround(exact);
  const auto pair = [](int64_t large, char large_unit, int64_t small, char small_unit) {
    return fmt::format("{}{}", large, large_unit) + (small ? fmt::format("{:02}{}", small, small_unit) : "");
  };
  if (seconds < 3600) return pair(seconds / 60, 'm', seconds % 60, 's');
  if (seconds < 86400) return pair(seconds / 3600, 'h', seconds / 60 % 60, 'm');
  return pair(seconds / 86400, 'd', seconds / 3600 % 24, 'h');
}

std::string format_bytes(double bytes) {
  if (std::abs(bytes) < 1024) return fmt::format("{:.0f} B", bytes);
  for (const char* unit : {"KiB", "MiB", "GiB"}) {
    bytes /= 1024;
    if (std::abs(bytes) < 1024) return three_digits(bytes, unit);
  }
  return three_digits(bytes / 1024, "TiB");
}

std::string format_timestamp(Timestamp time) {
  const int64_t micros = time.time_since_epoch().count();
  const time_t seconds = micros / 1'000'000;
  tm parts{};
  gmtime_r(&seconds, &parts);
  std::array<char, 32> text{};
  const size_t length = strftime(text.data(), text.size(), "%Y-%m-%dT%H:%M:%S", &parts);
  return fmt::format("{}.{:03}Z", std::string_view(text.data(), length), micros / 1000 % 1000);
}

}  // namespace onward
