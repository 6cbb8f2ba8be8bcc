#include "run/plan_preview.h"

#include "analysis/best_checkpoints.h"

namespace onward {
namespace {

std::string why_it_runs(const Trial* trial) {
  if (!trial || trial->attempts.empty()) return "new";
  if (trial->status == Status::running) return "running";
  if (trial->launches() == 0) return "new";
  if (!trial->latest()) return "redo";
  if (trial->extended_to > 0) return "extend";
  return is_finished(trial->latest()->status) ? "retry" : "resume";
}

LaunchPreview preview_launch(const PlannedTrial& planned, const RunFolder& run) {
  const Trial* trial = run.state().find(planned.id);
  TrialDef def = define_trial(planned);
  if (trial && !trial->tuning().params.empty()) def.params = trial->tuning().params;
  const Fields params = unpack_params(def.params);
  const CommittedCheckpoint* save = trial ? latest_on_disk(run, *trial) : nullptr;
  const RunStarted& start = run.state().starts().back().record;
  const CommandBuilder builder(
      start.with_folders(planned.cell->scenario->launch_spec, start.checkout_for(params)));
  const int64_t steps = planned.cell->scenario->steps;
  const LaunchContext context{.trial = planned.id,
                              .repeat = planned.repeat,
                              .params = params,
                              .params_file = "{{params_file}}",
                              .output_dir = "{{output_dir}}",
                              .checkpoint_dir = "{{checkpoint_dir}}",
                              .resume_from = save ? run.layout().path_of(*save) : "",
                              .start_step = save ? save->step : 0,
                              .stop_step = steps,
                              .total_steps = steps,
                              .config_file = "{{config_file}}"};
  const Template::Lookup known = builder.lookup(context);
  const auto argv_of = [&](const Command& command) {
    try {
      return command.argv([&](const std::string& name) {
        const bool is_port = is_one_of(name, "port service_port") && !find_field(context.params, name);
        return is_port ? Value::text("{{" + name + "}}") : known(name);
      });
    } catch (const Error&) {
      return command.argv(known);  // The port stands where only a number can.
    }
  };
  const LaunchSpec& launch_spec = builder.launch_spec();
  return {def,
          why_it_runs(trial),
          argv_of(builder.command()),
          launch_spec.before.empty() ? Strings() : argv_of(builder.before()),
          launch_spec.after.empty() ? Strings() : argv_of(builder.after()),
          launch_spec.service ? argv_of(builder.service().command()) : Strings()};
}

// Neither resources nor commits are part of identity, so nothing else keeps such results apart.
Strings mixed_origin_warnings(const RunPlan& plan, const State& state) {
  if (state.trials().empty()) return {};
  uint64_t with_other_resources = 0;
  Strings commits;
  plan.selection.for_each([&](const PlannedTrial& planned) {
    const Trial* trial = state.find(planned.id);
    const Attempt* attempt = trial && trial->is_done() ? trial->latest() : nullptr;
    const GitState& git = attempt ? state.git_of(*trial, *attempt) : state.git_states().back();
    if (git.git_commit && plan.spec.revisions.empty()) add_unique(commits, git.describe_commit());
    if (attempt &&
        attempt->allocation().needs != planned.cell->scenario->resources.needs_of(planned.cell->params)) {
      ++with_other_resources;
    }
  });
  Strings warnings;
  if (with_other_resources > 0) {
    warnings.push_back(
        fmt::format("{} ran with other resources than the spec has now. --redo or --retry runs them again.",
                    count_of(with_other_resources, "finished trial")));
  }
  if (commits.size() > 1) {
    warnings.push_back(
        fmt::format("the results would come from different commits: {}.", join(commits, ", ")));
  }
  return warnings;
}

}  // namespace

PlanPreview preview_plan(const RunPlan& plan, const RunFolder& run, size_t max_launches) {
  PlanPreview preview{.warnings = mixed_origin_warnings(plan, run.state())};
  preview.counts = count_selection(plan.selection, run.state(), [&](const PlannedTrial& planned) {
    const Shape shape =
        plan.backend->shape_for(planned.cell->scenario->resources.needs_of(planned.cell->params));
    if (!preview.scripts.contains(shape)) preview.scripts[shape] = plan.backend->submission_for(shape);
    if (preview.launches.size() < max_launches) preview.launches.push_back(preview_launch(planned, run));
  });
  std::erase_if(preview.scripts, [](const auto& entry) { return entry.second.empty(); });
  return preview;
}

}  // namespace onward
