#pragma once

#include <array>
#include <optional>
#include <string>

#include "base/units.h"

namespace onward {

// Why Onward ended an attempt, kept apart from how its process exited.
enum class KillReason : uint8_t {
  none,
  timeout,
  stop,      // the run was told to stop
  cancel,    // the trial was
  shutdown,  // the worker was, by something other than Onward
};

constexpr std::array<std::string_view, 5> kKillReasonNames{"", "timeout", "stop", "cancel", "shutdown"};

// What a worker saw of one attempt. A status is a judgement of these.
struct Facts {
  Timestamp started_at{};
  std::optional<Duration> wall;  // absent, with the other measurements, if the command never ran
  Duration user{};
  Duration system{};
  uint64_t max_rss_bytes = 0;
  std::optional<int> exit_code;
  std::optional<int> signal;
  KillReason killed = KillReason::none;
  // The lengths of the raw files, by which one that a power loss cut short is noticed.
  uint64_t stdout_bytes = 0;
  uint64_t stderr_bytes = 0;
  uint64_t metrics_bytes = 0;
  std::string evidence;  // the line that best explains a bad ending
  std::string note;      // something to know that did not decide the outcome
};

}  // namespace onward
