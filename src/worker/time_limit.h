#pragma once

#include <algorithm>

#include "spec/launch_spec.h"

namespace onward {

// The time that a pilot has.
struct TimeLimit {
  Instant start{};
  Instant end = kNever;
  Duration most_idle{};

  // When to end any trial, so that its end is reported before the job's.
  Instant last_call() const { return end - std::min<Duration>(std::chrono::seconds(10), length() / 20); }
  // When to ask a trial to save.
  Instant save_call(const LaunchSpec& launch_spec) const { return end - time_to_save(launch_spec); }
  // When a trial that saves on SIGTERM must get that.
  Instant signal_call(const LaunchSpec& launch_spec) const {
    return end - std::min(launch_spec.grace, time_to_save(launch_spec) * 2 / 3);
  }

  bool has_time_for(const LaunchSpec& launch_spec, Duration expected, Instant now) const {
    if (end == kNever) return true;
    // One that saves must get somewhere first.
    return launch_spec.checkpoints.expected && expected == Duration()
               ? now < save_call(launch_spec) - time_to_save(launch_spec)
               : expected < last_call() - now;
  }
  bool has_just_begun(Instant now) const { return now - start < length() / 10; }

 private:
  Duration length() const { return end - start; }
  Duration time_to_save(const LaunchSpec& launch_spec) const {
    return std::max(std::min(launch_spec.checkpoints.wait + launch_spec.grace, length() / 4),
                    end - last_call());
  }
};

}  // namespace onward
