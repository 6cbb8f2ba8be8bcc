#pragma once

#include <algorithm>

#include "spec/launch_spec.h"

namespace onward {

// The time limit of a job, and the deadlines that follow from it for the trials in the job.
struct TimeLimit {
  Instant start{};
  Instant end = kNever;
  Duration max_idle{};      // a pilot that has had no work for this long leaves
  bool has_joined = false;  // the pilot was started in a job that was running already
  // After a signal to shut down, the job lasts for as long as its trial may take to save.
  bool has_grace_period = false;

  // Returns when any trial must be ended, so that its result is reported before the job ends.
  Instant stop_deadline() const { return end - std::min<Duration>(std::chrono::seconds(10), length() / 20); }
  // Returns when a trial must be asked to save a checkpoint.
  Instant save_deadline(const LaunchSpec& launch_spec) const { return end - time_to_save(launch_spec); }
  // Returns when a trial that saves on SIGTERM must get that signal.
  Instant sigterm_deadline(const LaunchSpec& launch_spec) const {
    return end - std::min(launch_spec.grace, time_to_save(launch_spec) * 2 / 3);
  }

  // Returns whether it is worth starting an attempt that should take `expected`, which is 0 if unknown.
  bool has_time_for(const LaunchSpec& launch_spec, Duration expected, Instant now) const {
    if (end == kNever) return true;
    // A trial that saves checkpoints need not finish, but it must have time to make some progress first.
    return launch_spec.checkpoints.expected && expected == Duration()
               ? now < save_deadline(launch_spec) - time_to_save(launch_spec)
               : expected < stop_deadline() - now;
  }
  // Returns whether less than a tenth of the job's time has passed.
  bool has_just_begun(Instant now) const { return now - start < length() / 10; }

 private:
  Duration length() const { return end - start; }
  Duration time_to_save(const LaunchSpec& launch_spec) const {
    return std::max(std::min(launch_spec.checkpoints.wait + launch_spec.grace, length() / 4),
                    end - stop_deadline());
  }
};

}  // namespace onward
