#pragma once

#include "run/coordinator_process.h"
#include "run/run_plan.h"

namespace onward {

// Checks out and builds the revisions that have trials to run, unless an earlier start has. The trials of a
// revision whose build fails then fail with no launch. It returns early if the run is stopped.
void build_revisions(const RunPlan& plan, const State& state, CoordinatorProcess& process, bool is_quiet);

}  // namespace onward
