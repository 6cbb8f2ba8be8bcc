#pragma once

#include <fmt/core.h>

#include <stdexcept>

#include "base/hash.h"
#include "base/units.h"
#include "tuning/samplers/random.h"

namespace onward::sim {

// A promise was broken. It is no Error, so the code under test cannot catch it.
struct Violation {
  std::string what;
};

// The death of the process that is running.
struct Crash {};

template <class... Args>
void promise(bool holds, fmt::format_string<Args...> otherwise, Args&&... args) {
  if (!holds) throw Violation{fmt::format(otherwise, std::forward<Args>(args)...)};
}

// All that is random in one simulation, its clock, and the story of what happened.
class Chance {
 public:
  Chance(uint64_t seed, bool narrates) : random_(Hasher().add(seed).digest()), narrates_(narrates) {}

  size_t below(size_t bound) { return random_.below(bound); }
  bool one_in(size_t odds) { return odds > 0 && below(odds) == 0; }
  Duration up_to(Duration most) { return Duration(below(most.count() + 1)); }

  template <class... Args>
  void tell(fmt::format_string<Args...> what, Args&&... args) {
    const std::string line = fmt::format(what, std::forward<Args>(args)...);
    story_.add(line).add(now.time_since_epoch().count());
    if (narrates_) fmt::print("{:9.3f} {}\n", to_seconds(now.time_since_epoch()), line);
  }
  uint64_t digest() const { return story_.digest(); }

  Instant now{std::chrono::seconds(100)};

 private:
  Random random_;
  bool narrates_;
  Hasher story_;
};

}  // namespace onward::sim
