#pragma once

#include <fmt/core.h>

#include "base/hash.h"
#include "base/units.h"
#include "tuning/samplers/random.h"

namespace onward::sim {

// Holds the random numbers, the clock and the trace of one simulation. The seed decides all three.
class Context {
 public:
  Context(uint64_t seed, bool prints_trace)
      : random_(Hasher().add(seed).digest()), prints_trace_(prints_trace) {}

  size_t below(size_t bound) { return random_.below(bound); }
  // Odds of 0 mean never.
  bool one_in(size_t odds) { return odds > 0 && below(odds) == 0; }
  Duration up_to(Duration max) { return Duration(below(max.count() + 1)); }

  template <class... Args>
  void trace(fmt::format_string<Args...> what, Args&&... args) {
    const std::string line = fmt::format(what, std::forward<Args>(args)...);
    trace_hash_.add(line).add(now.time_since_epoch().count());
    if (prints_trace_) fmt::print("{:9.3f} {}\n", to_seconds(now.time_since_epoch()), line);
  }
  uint64_t trace_digest() const { return trace_hash_.digest(); }

  Instant now{std::chrono::seconds(100)};

 private:
  Random random_;
  bool prints_trace_;
  Hasher trace_hash_;
};

}  // namespace onward::sim
