#pragma once

#include <functional>

#include "store/run_folder.h"

// A run belongs to the process that its last journal segment names, until that process records RunEnded or
// dies.
namespace onward {

// Finds out whether a run's owner is alive. An owner on another host is judged by whether its heartbeat file
// changes, timed on this host's clock. `run` must outlive the watch, and must not have collected worker
// reports yet. It is not thread-safe.
class OwnerWatch {
 public:
  OwnerWatch(RunFolder& run, Instant now) : run_(run), heartbeat_(run.heartbeat()), last_change_(now) {}

  // Reads any new journal records, and returns the owner's state. A run with no owner counts as `dead`, and
  // after `dead` the journal has been read to its end.
  Liveness check(Instant now);

 private:
  RunFolder& run_;
  std::string heartbeat_;
  Instant last_change_;
  bool has_changed_ = false;
};

// Is called once if an owner on another host shows no sign of life for 3 seconds, so that the wait may be
// long.
using OnWait = std::function<void(const ProcessId& owner)>;

// Throws if the journal's last segment was deleted. Call it before taking ownership, because a new segment
// would hide the loss, and the trials that ended there would silently run again.
void check_no_segment_is_missing(RunFolder& run);

// Returns once the run has no live owner, which can take a minute if that was on another host. Throws if the
// owner is alive, or if the last segment is missing.
void wait_until_free(RunFolder& run, const OnWait& on_wait);

// Returns whether the run's owner is alive. An owner on another host gets only 3 seconds to show that.
bool has_live_owner(RunFolder& run);

// Does the same as has_live_owner() for a run whose journal cannot be read.
bool is_owner_alive(const RunLayout& layout, const ProcessId& owner);

}  // namespace onward
