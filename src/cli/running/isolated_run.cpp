#include "cli/running/isolated_run.h"

#include <cmath>

#include "analysis/run_view.h"
#include "base/path.h"
#include "cli/locate.h"
#include "cli/running/run_session.h"
#include "report/labels.h"
#include "report/terminal/failure_list.h"
#include "report/terminal/results_table.h"
#include "run/run_control.h"

namespace onward {
namespace {

// A script that ignores its stop step may have saved again, or even finished, before it could be ended.
void wind_back(RunFolder& run, TrialId id, int64_t step) {
  const Trial& trial = *run.state().find(id);
  const auto first =
      std::ranges::find_if(trial.checkpoints, [&](const CheckpointPtr& save) { return save->step >= step; });
  if (first == trial.checkpoints.end()) {
    const AttemptResult& result = trial.latest()->result;
    throw cannot_go_on(
        "the trial made no checkpoint at step {} or later, so there is nothing to resume from. {}", step,
        result.note.empty() ? "Announce one in ONWARD_METRICS, or set checkpoints.watch."
                            : "Note that " + *result.note + ".");
  }
  for (const size_t kept = first + 1 - trial.checkpoints.begin(); trial.checkpoints.size() > kept;) {
    run.recorder().record(Discarded{id, trial.checkpoints.back()->path});
  }
  if (is_finished(trial.status)) run.recorder().record(Reopened{id});
}

}  // namespace

IsolatedRun::IsolatedRun(RunFlags flags, std::string folder)
    : flags_(std::move(flags)), folder_(std::move(folder)) {
  flags_.overrides.insert(flags_.overrides.end(),
                          {".warmup=0", ".retries=0", ".on_finish=null", ".pbt=null", ".asha=null"});
  if (flags_.spec == "-") throw bad_input("this command reads the spec several times, so name a file.");
  flags_.is_isolated = true;
  flags_.dir = join_path(folder_, "unused");
  RunPlan plan(read_run_inputs(flags_));
  RunFolder run(os::disk(), plan.run_folder);
  apply_plan(plan, run);
  plan.selection.limit = 1;
  const SelectionCounts found =
      count_selection(plan.selection, run.state(), [&](const PlannedTrial& planned) {
        trial_ = planned.id;
        steps_ = planned.cell->scenario->steps;
      });
  if (found.to_run == 0) throw bad_input("no trial is selected that can run here.");
}

void IsolatedRun::launch(const std::string& name, int64_t stop_step, const Stage& stage) {
  RunFlags flags = flags_;
  flags.dir = join_path(folder_, name);
  if (stop_step > 0) flags.overrides.emplace_back(".checkpoints.keep=all");
  RunPlan plan(read_run_inputs(flags, true));
  RunFolder run(os::disk(), plan.run_folder);
  apply_plan(plan, run);
  if (stage.from_step > 0) wind_back(run, trial_, stage.from_step);
  if (stage.from_step > 0 && !stage.params.empty()) run.recorder().record(Exploited{trial_, stage.params});
  if (stage.trial) plan.selection.acting_repeat = stage.trial->def.repeat;
  plan.selection.filter = [this](const PlannedTrial& planned) { return planned.id == trial_; };
  plan.selection.stop_step = stop_step;
  plan.selection.limit = 1;
  const SelectionCounts found = count_selection(plan.selection, run.state());
  RunSession session(plan, run, found, {.quiet = true, .is_isolated = true});
  const ExitCode code = session.run();
  const Trial* trial = run.state().find(trial_);
  if (!trial || trial->status == Status::pending) throw Error(code, "the check was cut short.");
  add_unique(flags_.overrides, ".setup=null");
}

IsolatedRun::Result IsolatedRun::result_of(const std::string& name) const {
  const RunView view(join_path(folder_, name));
  const Trial& trial = *view.state().find(trial_);
  Warnings ignored;
  const MetricHistory history(view.run(), trial, view.keys_for(trial.def.scenario), ignored);
  const Attempt& last = *trial.latest();
  const double last_step =
      std::fmax(history.parts().back().raw.samples.last_step(), static_cast<double>(last.highest_saved));
  return {trial.status,
          *last.result.evidence,
          trial_label(trial.def),
          history.kept_samples(),
          view.catalog(),
          std::llround(last_step),
          last.given ? last.given->step : 0,
          last.result.started_over,
          logs_hint(view.run(), trial)};
}

IsolatedRun::Result IsolatedRun::straight(const std::string& name) {
  launch(name, 0, {});
  return result_of(name);
}

void IsolatedRun::check_paused(const std::string& name, int64_t step) const {
  const Result result = result_of(name);
  if (result.status == Status::paused || result.status == Status::ok) return;
  throw cannot_go_on("told to stop at step {}, the trial ended as {}: {}\nLook further: {}", step,
                     name_of(result.status), result.evidence, result.logs_hint);
}

IsolatedRun::Result IsolatedRun::interrupted(const std::string& name, int64_t step) {
  return follow(name, std::array{Stage{0}, Stage{step}});
}

IsolatedRun::Result IsolatedRun::follow(const std::string& name, std::span<const Stage> schedule) {
  for (size_t i = 0; i < schedule.size(); ++i) {
    const int64_t stop_step = i + 1 < schedule.size() ? schedule[i + 1].from_step : 0;
    launch(name, stop_step, schedule[i]);
    if (stop_step > 0) check_paused(name, stop_step);
  }
  return result_of(name);
}

void remove_run(const std::string& folder) {
  check_usable_as_run(os::disk(), folder);
  RunFolder run(os::disk(), folder);
  wait_until_free(run, print_owner_is_silent);
  if (!run.state().live_workers().empty()) stop_run(folder, true, print_waiting_for_owner);
  os::disk().walk(folder, [](const std::string& found, const os::FileInfo&) { os::disk().remove(found); });
}

}  // namespace onward
