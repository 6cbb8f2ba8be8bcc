#pragma once

#include <deque>
#include <future>
#include <list>
#include <thread>

#include "scheduler/selection.h"

namespace onward {

// Where a slow sampler works. In the background it delays no heartbeat or stop, and in line it is
// deterministic.
enum class SlowSamplers { in_line, in_background };

// Yields the trials that depend on results: the points that searches draw, and then the repeats of `confirm`.
// The selection and the recorder must outlive it, and only the coordinator's thread may call it.
class DrawnTrials {
 public:
  DrawnTrials(const Selection& selection, EventRecorder& recorder, SlowSamplers slow_samplers);

  // These four are as in JobSource.
  bool exhausted() const { return chosen_.empty() && studies_.empty() && to_confirm_.empty(); }
  bool is_ready(bool is_idle) const;
  bool is_working_in_background() const;
  std::optional<PlannedTrial> advance();

  // Returns whether some trials of a point that has been drawn are still to be yielded.
  bool has_chosen() const { return !chosen_.empty(); }
  // Returns whether it will decide on this trial itself, since it is one of a `confirm` that must wait.
  bool decides_on(const PlannedTrial& trial) const;

 private:
  void ask_next_study();
  void draw(const Study::Proposal& proposal);
  void confirm_next_scenario();
  // Chooses `count` repeats of each of `cells_`.
  void choose_repeats(uint32_t first, uint32_t count);

  EventRecorder& recorder_;
  SlowSamplers slow_samplers_;
  std::list<Study> studies_;  // These have more to draw, and take turns.
  std::vector<const Scenario*> to_confirm_;
  std::vector<Cell> cells_;
  std::deque<PlannedTrial> chosen_;
  std::future<Study::Proposal> proposal_;  // While it is valid, the first study belongs to `thread_`.
  std::jthread thread_;                    // It comes last, so that it ends before the studies do.
};

}  // namespace onward
