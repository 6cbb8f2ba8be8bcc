#include "run/scheduler_config.h"

#include "analysis/best_checkpoints.h"
#include "analysis/objective.h"

namespace onward {

SchedulerConfig scheduler_config_for(const RunPlan& plan, const RunFolder& run, const SelectionCounts& counts,
                                     const SelectedJobs& jobs) {
  const Spec& spec = plan.spec;
  return {.parallel = plan.backend->parallel,
          .limit = plan.selection.limit,
          .is_new_run = counts.done.total() == 0 && plan.counts.reopened + plan.counts.extended == 0,
          .capacity = plan.selection.capacity,
          .launch_specs = jobs.launch_specs(),
          .spec = &spec,
          .score = [&run, &spec](const Trial& trial) { return score_trial(run, spec, trial); },
          .find_best_checkpoints =
              [&run, &spec](const Trial& trial) { return checkpoints_to_spare(run, spec, trial); }};
}

}  // namespace onward
