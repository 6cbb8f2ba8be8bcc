#pragma once

#include <set>
#include <utility>
#include <vector>

#include "model/events.h"
#include "model/state.h"

namespace onward {

// Holds a run's State, and the events that have changed it but are not yet in the journal. A coordinator
// writes those events out, while a command that only reads the run never does. It is not thread-safe.
class EventRecorder {
 public:
  EventRecorder() = default;
  EventRecorder(const EventRecorder&) = delete;
  EventRecorder& operator=(const EventRecorder&) = delete;

  const State& state() const { return state_; }
  // Replaces the state, before any event has been applied.
  void start_from(State state) { state_ = std::move(state); }
  // Applies an event that is already in the journal.
  void replay(const Event& event) { state_.apply(event); }
  // Applies a new event, and adds it to unwritten(). Throws if the event does not fit the state.
  void record(Event event) {
    state_.apply(event);
    unwritten_.push_back(std::move(event));
  }
  // See State::take_touched_workers().
  std::set<uint32_t> take_touched_workers() { return state_.take_touched_workers(); }
  const std::vector<Event>& unwritten() const { return unwritten_; }
  // Clears unwritten(). Call it once those events are in the journal.
  void mark_written() { unwritten_.clear(); }

 private:
  State state_;
  std::vector<Event> unwritten_;
};

}  // namespace onward
