#include "scheduler/outcome_counts.h"

#include "base/overloaded.h"

namespace onward {

OutcomeCounts::OutcomeCounts(const State& state, const SelectionCounts& counts)
    : state_(state),
      finished_(counts.done),
      bad_endings_(counts.bad_endings),
      goal_(counts.done.total() + counts.to_skip + counts.to_run),
      beyond_limit_(counts.beyond_limit),
      is_exact_(counts.is_exact) {
  finished_[Status::skipped] += counts.to_skip;
  for (const Trial* trial : state.running()) {
    if (!counts.adopted.contains(trial->def.id)) unselected_.insert(trial->def.id);
  }
}

void OutcomeCounts::count(TrialId trial, Status status) {
  if (!is_finished(status) || unselected_.contains(trial)) return;
  ++finished_[status];
  if (is_bad_ending(status)) bad_endings_.push_back(trial);
  if (status == Status::oom) new_ooms_.insert(trial);
}

// A cancellation takes effect at once or with a later event, so it is read from the state and not from any of
// them.
void OutcomeCounts::count_if_cancelled(TrialId trial) {
  if (state_.find(trial)->status == Status::cancelled && cancelled_.insert(trial).second) {
    count(trial, Status::cancelled);
  }
}

void OutcomeCounts::on_event(const Event& event) {
  std::visit(Overloaded{
                 [&](const Ended& ended) {
                   // The objective may have changed its status.
                   const Trial& trial = *state_.find(ended.trial);
                   if (trial.attempts.size() == ended.attempt && trial.status != Status::cancelled) {
                     count(ended.trial, trial.status);
                   }
                   count_if_cancelled(ended.trial);
                 },
                 [&](const TeardownFailed& failure) {
                   if (finished_[failure.was] == 0 || unselected_.contains(failure.trial)) return;
                   --finished_[failure.was];
                   count(failure.trial, Status::failed);
                 },
                 [&](const Suggested& point) {
                   draws_ = true;
                   may_end_early_ = may_end_early_ || point.drawn == "{}";
                 },
                 [&](const RepeatAdded&) {
                   draws_ = true;
                   ++goal_;
                 },
                 [&](const Shortlisted&) { may_end_early_ = true; },
                 [&](const Released& released) { count_if_cancelled(released.trial); },
                 [&](const Cancelled& cancelled) { count_if_cancelled(cancelled.trial.id); },
                 [&](const Skipped& skipped) {
                   const bool was_foreseen = is_exact_ && !draws_ &&
                                             !(skipped.because_of && new_ooms_.contains(*skipped.because_of));
                   if (!was_foreseen) count(skipped.trial.id, Status::skipped);
                 },
                 [](const auto&) {},
             },
             event);
}

}  // namespace onward
