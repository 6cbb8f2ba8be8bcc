#pragma once

#include <functional>
#include <set>

#include "model/event_recorder.h"

namespace onward {

// Decides which checkpoints a trial gives up. A trial keeps its latest `keep` and its best ones, and the
// others are recorded as discarded. The coordinator deletes their files later. The recorder must outlive the
// object, and only the coordinator's thread may call it.
class Retention {
 public:
  // Returns the paths of the older checkpoints that a trial must keep. For a trial that is running it may
  // return nothing, which puts the decision off.
  using FindBest = std::function<std::optional<Strings>(const Trial&)>;

  // The constructor also finds the trials that saved too many checkpoints while no coordinator ran.
  Retention(EventRecorder& recorder, const Spec& spec, FindBest find_best);

  // Marks a trial for the next discard_surplus.
  void on_save(TrialId trial) { unchecked_.insert(trial); }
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
