#pragma once

#include "analysis/pulse.h"
#include "report/live_region.h"

namespace onward {

// How the trials in view stand.
struct Headcount {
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
  std::vector<Line> lines(const RunFolder& run, const Spec& spec, const Headcount& headcount,
                          const LiveRegion& room);

 private:
  Line progress_line(const State& state, const Headcount& headcount, const WorkDone& done, size_t width);
  std::optional<Line> best_line(const RunFolder& run, const Spec& spec);

  Leader leader_;
  double work_seen_ = 0;
  std::optional<Timestamp> expected_end_;
};

}  // namespace onward
