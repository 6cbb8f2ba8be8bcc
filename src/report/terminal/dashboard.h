#pragma once

#include "analysis/live_progress.h"
#include "report/terminal/live_region.h"

namespace onward {

// The counts of trials that a Dashboard shows. `run` counts its selected trials, and `status` the whole run.
struct DashboardCounts {
  StatusCounts finished;
  uint64_t goal = 0;                     // how many trials there are in all
  bool is_exact = true;                  // otherwise the goal is an upper bound
  std::span<const TrialId> bad_endings;  // the latest last
  bool is_live = true;
  Strings notes;  // further lines to show, which must be printable
};

// Lays out the live view of `run` and `status --watch`: a progress bar, counts, the best cell so far, the
// running trials and the latest failures. It remembers the ranking and the expected end between frames, so
// use one Dashboard for one run. It is not thread-safe.
class Dashboard {
 public:
  // Returns the lines of one frame, fitted to the size of `region`. It does not draw them.
  std::vector<Line> lines(const RunFolder& run, const Spec& spec, const DashboardCounts& counts,
                          const LiveRegion& region);

 private:
  Line progress_line(const State& state, const DashboardCounts& counts, const WorkDone& done, size_t width);
  std::optional<Line> best_line(const RunFolder& run, const Spec& spec);

  LiveRanking ranking_;
  double work_seen_ = 0;
  std::optional<Timestamp> expected_end_;
};

}  // namespace onward
