#pragma once

#include <algorithm>

#include "spec/recipe.h"

namespace onward {

// The time that a pilot has.
struct Lease {
  Instant start{};
  Instant end = kNever;
  Duration most_idle{};

  // When to end any trial, so that its end is reported before the job's.
  Instant last_call() const { return end - std::min<Duration>(std::chrono::seconds(10), length() / 20); }
  // When to ask a trial to save.
  Instant save_call(const Recipe& recipe) const { return end - time_to_save(recipe); }
  // When a trial that saves on SIGTERM must get that.
  Instant signal_call(const Recipe& recipe) const {
    return end - std::min(recipe.grace, time_to_save(recipe) * 2 / 3);
  }

  bool has_time_for(const Recipe& recipe, Duration expected, Instant now) const {
    if (end == kNever) return true;
    // One that saves must get somewhere first.
    return recipe.checkpoints.expected && expected == Duration()
               ? now < save_call(recipe) - time_to_save(recipe)
               : expected < last_call() - now;
  }
  bool has_just_begun(Instant now) const { return now - start < length() / 10; }

 private:
  Duration length() const { return end - start; }
  Duration time_to_save(const Recipe& recipe) const {
    return std::max(std::min(recipe.checkpoints.wait + recipe.grace, length() / 4), end - last_call());
  }
};

}  // namespace onward
