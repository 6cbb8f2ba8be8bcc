#pragma once

#include <deque>
#include <list>

#include "model/event_recorder.h"
#include "scheduler/launch_table.h"
#include "scheduler/selection.h"

namespace onward {

// Yields the further repeats of the cells whose means are not yet as precise as `repeat` asks, a round at a
// time. The revisions of a cell go on together, so that their rounds stay paired.
//
// The next round is decided when the last one has finished. Cells with a service wait only for the others of
// that service, so that it need not start again. The selection and the recorder must outlive the object, and
// only the coordinator's thread may call it.
class PreciseRepeats {
 public:
  PreciseRepeats(const Selection& selection, const LaunchTable& launches, EventRecorder& recorder);

  // Gives each revision every round that another revision has yet to run, as after --redo with a new commit.
  // Call it before advance(). The added trials are not yielded, so the selection must then be walked anew.
  void even_out_revisions();

  bool exhausted() const { return chosen_.empty() && unfinished_groups_ == 0; }
  // Returns whether advance() needs no further results.
  bool is_ready() const { return !chosen_.empty() || !ready_.empty(); }
  // Returns the next trial, or nothing although more may come. If it is not ready, nothing may be running: it
  // then goes on without the cells whose trials this start leaves out.
  std::optional<PlannedTrial> advance();
  void on_finished(TrialId trial);

 private:
  // The revisions of one cell, each with the number of repeats that it has.
  using Siblings = std::vector<std::pair<Cell, uint32_t>>;

  // The cells that wait for each other's rounds.
  struct Group {
    std::list<Siblings> cells;
    size_t unfinished_trials = 0;
  };

  bool has_finished(TrialId trial) const;
  // Makes the group wait for the trial, unless that has finished.
  void wait_for(TrialId trial, Group& group);
  // Returns the widest margin among the siblings, or nothing if they are to get no more repeats.
  std::optional<double> imprecision_of(const Siblings& siblings) const;
  void add_round(Group& group);

  const Selection& selection_;
  EventRecorder& recorder_;
  std::map<uint64_t, Group> groups_;  // The key is the service, or 0.
  size_t unfinished_groups_ = 0;
  std::unordered_map<TrialId, Group*> waited_for_;
  std::deque<Group*> ready_;
  std::deque<PlannedTrial> chosen_;
};

}  // namespace onward
