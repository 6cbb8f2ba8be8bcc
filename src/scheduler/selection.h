#pragma once

#include <functional>
#include <set>

#include "scheduler/job_queue.h"
#include "scheduler/skips.h"
#include "spec/cells.h"
#include "tuning/study.h"

namespace onward {

// The trials of a spec that one `run` is about.
struct Selection {
  std::vector<const Scenario*> scenarios;
  Shard shard;
  // It must give the same answer each time, whatever has run meanwhile. Empty: all.
  std::function<bool(const PlannedTrial&)> filter;
  uint64_t limit = JobQueue::kNoLimit;
  Capacity capacity;
  // With no `parallel`, trials that declare resources run as they fit. The others then still run one at a
  // time.
  bool undeclared_run_alone = false;

  int64_t stop_step = 0;                  // to pause them all at
  std::optional<uint32_t> acting_repeat;  // to launch them all as, and so with its seed

  static Selection everything(const Spec& spec);
  // Those that are named, or with no names all that are not optional.
  static Selection named(const Spec& spec, const Strings& names);

  uint64_t max_trials() const;
  // The searches that have points yet to draw, unless the filter leaves out what they have drawn.
  std::vector<Study> open_studies(const State& state) const;
  void for_each(const std::function<void(const PlannedTrial&)>& visit) const;  // in the spec's order
                                                                               // Until `visit` returns false.
  void walk(TrialCursor::Order order, const std::function<bool(const PlannedTrial&)>& visit) const;
};

TrialDef define_trial(const PlannedTrial& trial);

// What a `run` has before it.
struct SelectionCounts {
  StatusCounts done;
  std::vector<TrialId> bad_endings;
  std::set<TrialId> adopted;
  uint64_t to_skip = 0;
  uint64_t to_run = 0;
  uint64_t to_draw = 0;  // of those to run
  uint64_t beyond_limit = 0;
  bool is_exact = true;                    // otherwise `to_run` is an upper bound
  std::vector<const Scenario*> with_work;  // that is yet to be launched
};

// `visit` is given each trial that is to run.
SelectionCounts count_selection(const Selection& selection, const State& state,
                                const std::function<void(const PlannedTrial&)>& visit = {});

// The same, but an estimate for a large new run, whose first trial should not wait for the count.
SelectionCounts estimate_selection(const Selection& selection, const State& state);

}  // namespace onward
