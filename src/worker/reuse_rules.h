#pragma once

#include <unordered_set>

#include "model/messages.h"

namespace onward {

// Returns whether a process of `reuse` that has survived an attempt with this result is trusted with another.
bool leaves_process_sound(const AttemptResult& result);

// Remembers what one process of `reuse` has run. It decides when the process is replaced although it would
// suit, and which trial answers for an error in its teardown. It is not thread-safe.
class ReuseHistory {
 public:
  // Returns whether the attempt must be the first of its process, so that nothing left in one can spoil it.
  bool needs_fresh_process(const RunOrder& order) const;
  // Records an attempt that the process has run. A warm-up does not count.
  void add(const RunOrder& order, const LaunchSpec& launch_spec, const AttemptResult& result);
  // Returns the report that blames the last attempt that ended well, if there is one.
  std::optional<TeardownReport> blame(std::string evidence) const;

 private:
  std::unordered_set<std::string> tests_;  // the parameters of the cells of `pytest` that it has run
  std::optional<TeardownReport> last_good_;
};

}  // namespace onward
