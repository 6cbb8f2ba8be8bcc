#pragma once

#include <set>
#include <utility>
#include <vector>

#include "model/events.h"
#include "model/state.h"

namespace onward {

// The state, and the events that have changed it but are not yet in the journal. A reader of a run is
// a ledger whose events are never written.
class EventRecorder {
 public:
  EventRecorder() = default;
  EventRecorder(const EventRecorder&) = delete;
  EventRecorder& operator=(const EventRecorder&) = delete;

  const State& state() const { return state_; }
  void replay(const Event& event) { state_.apply(event); }
  void record(Event event) {
    state_.apply(event);
    unwritten_.push_back(std::move(event));
  }
  std::set<uint32_t> take_touched_workers() { return state_.take_touched_workers(); }
  const std::vector<Event>& unwritten() const { return unwritten_; }
  void mark_written() { unwritten_.clear(); }

 private:
  State state_;
  std::vector<Event> unwritten_;
};

}  // namespace onward
