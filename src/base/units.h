#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace onward {

using Duration = std::chrono::microseconds;
// A time on the monotonic clock. It is meaningless on another host or after a reboot, so it is never stored.
using Instant = std::chrono::time_point<std::chrono::steady_clock, Duration>;
// A time of day, for people to read. This clock can jump, so no deadline uses it.
using Timestamp = std::chrono::time_point<std::chrono::system_clock, Duration>;

constexpr Instant kNever = Instant::max();
constexpr uint64_t kKiB = 1024;
constexpr uint64_t kMiB = 1024 * kKiB;

constexpr double to_seconds(Duration duration) { return std::chrono::duration<double>(duration).count(); }
constexpr double to_seconds(Timestamp time) { return to_seconds(time.time_since_epoch()); }
constexpr int64_t seconds_rounded_up(Duration duration) {
  return std::chrono::ceil<std::chrono::seconds>(duration).count();
}

// Returns the first tick after `now` of a periodic timer that ticked at `last`. It does not drift, and skips
// the ticks that were missed.
constexpr Instant next_tick(Instant last, Duration interval, Instant now) {
  return last + ((now - last) / interval + 1) * interval;
}

constexpr std::string_view kDurationExamples = "500ms, 90s, 10m, 1h30m, 01:30:00 or bare seconds";
std::optional<Duration> parse_duration(std::string_view text);

// Parses 512M, 8G, 8GiB or bare bytes. Every unit is a power of 1024, as for Slurm and Docker.
std::optional<uint64_t> parse_size(std::string_view text);

// Parses 2025-06-13T00:27:52.195+02:00, or the same with slashes and a space. A time with no zone is in UTC.
std::optional<Timestamp> parse_timestamp(std::string_view text);

// Returns the unit that a metric's name ends with, such as "s" for wall_s, or an empty string.
std::string_view unit_in_name(std::string_view name);
// Returns the length in seconds of a unit of time such as "ms", or nothing for any other text.
std::optional<double> seconds_per(std::string_view unit);
// Returns the number rounded for people, with its unit. Times and sizes are scaled to a unit that suits them.
std::string format_quantity(double number, std::string_view unit);

std::string format_measured(double seconds);   // "1.92 s", "340 ms"
std::string format_span(Duration duration);    // "1h30m", "45s"
std::string format_bytes(double bytes);        // "221 MiB"
std::string format_timestamp(Timestamp time);  // RFC 3339, in UTC
inline std::string format_measured(Duration duration) { return format_measured(to_seconds(duration)); }
inline std::string format_size(uint64_t bytes) { return format_bytes(static_cast<double>(bytes)); }

}  // namespace onward
