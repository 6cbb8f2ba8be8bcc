#pragma once

#include <map>

#include "model/checkpoint.h"
#include "model/event_recorder.h"
#include "scheduler/selection.h"
#include "tuning/rung.h"

namespace onward {

// ASHA over a run: which trials to stop at a rung.
class AshaPolicy {
 public:
  // It counts the marks that are in the journal. Those that came while no coordinator lived are yet to be
  // judged.
  AshaPolicy(const Spec& spec, const EventRecorder& recorder);

  // Counts the trial's score at a rung. Says why, if it should stop there.
  std::optional<std::string> judge(const Trial& trial, const StepScore& mark);

 private:
  Rung& rung_for(const Scenario& scenario, const Trial& trial, int64_t step);

  const Spec& spec_;
  std::map<std::pair<uint64_t, int64_t>, Rung> rungs_;  // by study and step
  std::set<std::pair<TrialId, int64_t>> counted_;
};

// Records that `trial` lost at the rung of step `rung`. The verdict races with the trial's exit, so it also
// holds for a trial that has already ended. Returns true if the caller must cancel a running attempt.
bool record_loss_at_rung(EventRecorder& recorder, const Trial& trial, int64_t rung,
                         const std::string& reason);

// Judges the rungs that trials passed while no coordinator ran. Call it before trials are scored or counted.
void judge_missed_rungs(const Spec& spec, EventRecorder& recorder);

}  // namespace onward
