#pragma once

#include <functional>
#include <set>

#include "model/event_recorder.h"

namespace onward {

// Decides which checkpoints a trial gives up: all but its latest `keep`, and those that are the best.
class Retention {
 public:
  // Returns the paths of the older checkpoints that a trial must keep. For a trial that is running it may
  // return nothing, which puts the decision off.
  using FindBest = std::function<std::optional<Strings>(const Trial&)>;

  // It also takes up the trials that saved while no coordinator looked.
  Retention(EventRecorder& recorder, const Spec& spec, FindBest find_best);

  void note_save(TrialId trial) { unchecked_.insert(trial); }
  // Records a Discarded for each checkpoint that is no longer needed.
  void discard_surplus();

 private:
  // Returns false if the decision was put off.
  bool trim(const Trial& trial);

  EventRecorder& recorder_;
  FindBest find_best_;
  std::set<TrialId> unchecked_;
};

}  // namespace onward
