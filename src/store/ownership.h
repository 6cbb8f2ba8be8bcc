#pragma once

#include <functional>

#include "store/run_folder.h"

// A run belongs to the process named in its last journal segment, until that says it is done, or dies.
namespace onward {

// Follows a run's owner. One on another host is judged by its heartbeat, on our clock.
class OwnerWatch {
 public:
  OwnerWatch(RunFolder& run, Instant now) : run_(run), heartbeat_(run.heartbeat()), last_change_(now) {}

  // When it says dead, the run has been read to its end.
  Liveness check(Instant now);

 private:
  RunFolder& run_;
  std::string heartbeat_;
  Instant last_change_;
  bool has_moved_ = false;
};

// Called once, if a wait for the owner lasts more than a moment.
using OnWait = std::function<void(const ProcessId& owner)>;

// For whoever is about to own the run. A new segment would hide that the last is deleted, and the trials that
// ended there would run again without a word.
void check_nothing_is_gone(RunFolder& run);

// Returns once the run is free, or throws that it is in use or has lost its last segment.
void wait_until_free(RunFolder& run, const OnWait& on_wait);

// For a reader, which gives an owner on another host only a few seconds to show life.
bool has_live_owner(RunFolder& run);

// The same for a run whose journal cannot be read.
bool is_owner_alive(const RunLayout& layout, const ProcessId& owner);

}  // namespace onward
