#pragma once

#include "analysis/live_progress.h"
#include "report/terminal/live_region.h"

namespace onward {

// How the trials in view stand.
struct DashboardCounts {
  StatusCounts finished;
  uint64_t goal = 0;
  bool is_exact = true;                  // otherwise the goal is an upper bound
  std::span<const TrialId> bad_endings;  // the latest last
  bool is_live = true;
  Strings notes;  // printable
};

// A live run in one screen, for `run` and `status --watch`.
class Dashboard {
 public:
  std::vector<Line> lines(const RunFolder& run, const Spec& spec, const DashboardCounts& headcount,
                          const LiveRegion& room);

 private:
  Line progress_line(const State& state, const DashboardCounts& headcount, const WorkDone& done,
                     size_t width);
  std::optional<Line> best_line(const RunFolder& run, const Spec& spec);

  LiveRanking leader_;
  double work_seen_ = 0;
  std::optional<Timestamp> expected_end_;
};

}  // namespace onward
