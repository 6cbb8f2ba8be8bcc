#include "cli/running/edit_messages.h"

namespace onward {

Strings describe_edit(const RunPlan& plan) {
  const EditEffect& edit = plan.edit;
  Strings lines;
  if (plan.counts.kept > 0) {
    lines.push_back(
        fmt::format("Keeping the results of {} from before the edit.", count_of(plan.counts.kept, "trial")));
  }
  if (const uint64_t continued =
          plan.counts.extended - plan.counts.extended_from_scratch + plan.counts.resumed_to_other_length;
      continued > 0) {
    lines.push_back(fmt::format(
        "warning: 'steps' has changed, and {} will go on from the last checkpoint. A learning-rate "
        "schedule that depends on the total may change, and give other results than a run of "
        "that length from the start.",
        count_of(continued, "trial")));
  }
  if (plan.counts.extended_from_scratch > 0) {
    lines.push_back(
        fmt::format("warning: 'steps' has risen, so {} with no checkpoint will start again from step 0.",
                    count_of(plan.counts.extended_from_scratch, "trial")));
  }
  if (plan.counts.stopped_by_old_objective > 0) {
    lines.push_back(
        fmt::format("warning: ASHA stopped {} before the objective or the metrics changed. If other trials "
                    "are now the promising ones, add --retry stopped.",
                    count_of(plan.counts.stopped_by_old_objective, "trial")));
  }
  if (edit.removed > 0) {
    lines.push_back(
        fmt::format("The spec no longer has {}; 'onward results --all' still shows what finished.",
                    count_of(edit.removed, "finished trial")));
  }
  if (edit.outdated + edit.half_done > 0) {
    Strings what;
    if (edit.outdated > 0) what.push_back(count_of(edit.outdated, "finished trial"));
    if (edit.half_done > 0) {
      what.push_back("the checkpoints of " + count_of(edit.half_done, "unfinished trial"));
    }
    lines.push_back(fmt::format("A change outdates {} ({} of work): {}.", join(what, " and "),
                                format_measured(edit.outdated_work), join(edit.reasons, "; ")));
    lines.emplace_back("The old results stay in the run, under 'onward results --all'.");
    if (edit.keepable) {
      lines.back() += fmt::format(" If they still hold, use {}.",
                                  edit.is_of_function ? "keep_results=True" : "--keep-results");
    }
    if (edit.reruns_points) {
      lines.emplace_back("The search runs the same points again. For new ones, change 'seed'.");
    }
  }
  return lines;
}

}  // namespace onward
