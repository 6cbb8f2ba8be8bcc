#pragma once

#include <map>
#include <vector>

#include "backend/duration_estimator.h"
#include "backend/host_placer.h"
#include "backend/node_health.h"

namespace onward {

struct FleetLimits {
  uint64_t terms = 0;  // pilots on any others only finish what they have
  uint32_t max_jobs = 1;
};

// Placement on a cluster: which pilot takes which waiting job, which pilots to ask for, and which to let go.
class PilotPlacer {
 public:
  struct Match {
    uint64_t position = 0;
    uint32_t worker = 0;
  };
  struct Plan {
    std::vector<Match> matches;
    std::vector<Shape> wanted;
    std::vector<uint32_t> spare;  // idle or queued, with no job in sight
    bool is_short_of_room = false;
  };

  PilotPlacer(const State& state, const HostPlacer& placement, FleetLimits limits, uint32_t parallel)
      : state_(state),
        placement_(placement),
        limits_(limits),
        parallel_(parallel),
        forecast_(state),
        health_(limits.max_jobs) {}

  void notice(const Event& event);

  Plan plan(const std::map<uint64_t, Job>& waiting, Instant now) const;
  // Those of the plan's spare pilots that have been so for a while, or that are in the way.
  std::vector<uint32_t> to_dismiss(const Plan& plan, Instant now);

  bool can_use(const WorkerState& worker) const;
  static Allocation allocation_for(const Job& job, const WorkerAdded& pilot);

  const DurationEstimator& forecast() const { return forecast_; }
  const NodeHealth& health() const { return health_; }

 private:
  const State& state_;
  const HostPlacer& placement_;
  FleetLimits limits_;
  uint32_t parallel_;
  DurationEstimator forecast_;
  NodeHealth health_;
  std::map<uint32_t, Instant> spare_since_;
};

}  // namespace onward
