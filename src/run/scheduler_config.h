#pragma once

#include "run/run_plan.h"
#include "scheduler/scheduler.h"
#include "scheduler/selected_jobs.h"

namespace onward {

// Returns the settings with which a scheduler carries out a plan that has been applied to `run`. The
// functions in them read the run's files, so the plan and the run must outlive the scheduler.
SchedulerConfig scheduler_config_for(const RunPlan& plan, const RunFolder& run, const SelectionCounts& counts,
                                     const SelectedJobs& jobs);

}  // namespace onward
