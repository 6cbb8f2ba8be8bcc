#pragma once

#include <functional>
#include <set>

#include "scheduler/job_queue.h"
#include "scheduler/skips.h"
#include "spec/cells.h"
#include "tuning/study.h"

namespace onward {

// The trials of a spec that one `onward run` is asked to run. It points into the spec, which must outlive it.
struct Selection {
  std::vector<const Scenario*> scenarios;
  Shard shard;
  // If it is set, only the trials that it accepts are selected. It must give the same answer each time,
  // whatever has run meanwhile.
  std::function<bool(const PlannedTrial&)> filter;
  uint64_t limit = JobQueue::kNoLimit;
  Capacity capacity;  // Trials that could never fit in it are skipped.
  // With no `parallel`, trials that declare resources run as they fit. The others then still run one at a
  // time.
  bool undeclared_run_alone = false;

  // Returns half the width of the interval of a cell's mean over its first `repeats`, as a share of that
  // mean. It is infinite for one value, and absent for none. A scenario with a `precision` needs it.
  std::function<std::optional<double>(const Cell&, uint32_t repeats)> margin_of;
  // `check-resume` and `replay` set these two.
  int64_t stop_step = 0;                  // Every trial pauses at this step.
  std::optional<uint32_t> acting_repeat;  // Every trial is launched as this repeat, and so with its seed.

  static Selection everything(const Spec& spec);
  // Selects the scenarios that are named or, with no names, all that are not optional.
  static Selection named(const Spec& spec, const Strings& names);

  uint64_t max_trials() const;
  // Returns the studies that have points yet to draw, unless the filter leaves out what they have drawn.
  std::vector<Study> open_studies(const State& state) const;
  // Visits the trials in the spec's order.
  void for_each(const std::function<void(const PlannedTrial&)>& visit) const;
  // Visits the trials until `visit` returns false.
  void walk(TrialCursor::Order order, const std::function<bool(const PlannedTrial&)>& visit) const;
};

TrialDef define_trial(const PlannedTrial& trial);

// Counts of the selected trials, taken before anything is launched.
struct SelectionCounts {
  StatusCounts done;
  std::vector<TrialId> bad_endings;  // Those of `done` that failed in some way.
  std::set<TrialId> adopted;         // They are still running from an earlier start.
  uint64_t to_skip = 0;
  uint64_t to_run = 0;
  uint64_t to_draw = 0;               // This many of `to_run` have yet to be drawn by a search.
  std::vector<TrialId> checkpointed;  // These of `to_run` wait with a checkpoint in the journal.
  uint64_t beyond_limit = 0;
  bool is_exact = true;                    // If it is false, `to_run` is an upper bound.
  std::vector<const Scenario*> with_work;  // These have trials that are yet to be launched.
};

// Counts the selection, and passes each trial that is to run to `visit`.
SelectionCounts count_selection(const Selection& selection, const State& state,
                                const std::function<void(const PlannedTrial&)>& visit = {});

// Does the same, but only estimates a large new run, whose first trial should not wait for the count.
SelectionCounts estimate_selection(const Selection& selection, const State& state);

}  // namespace onward
