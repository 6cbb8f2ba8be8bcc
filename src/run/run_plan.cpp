#include "run/run_plan.h"

#include <algorithm>

#include "analysis/objective.h"
#include "analysis/precision.h"
#include "base/version.h"
#include "run/other_code_warnings.h"
#include "run/trial_filter.h"
#include "scheduler/precise_repeats.h"
#include "spec/tables.h"
#include "tuning/added_repeats.h"
#include "tuning/confirm.h"
#include "tuning/scenario_policies.h"

namespace onward {

RunPlan::RunPlan(RunInputs inputs)
    : spec(std::move(inputs.spec)),
      directory(std::move(inputs.directory)),
      run_folder(std::move(inputs.run_folder)),
      selection(Selection::named(spec, inputs.request.scenarios)),
      backend(inputs.configure_backend({spec, selection.scenarios, RunLayout(run_folder), directory})),
      inputs_(std::move(inputs)) {
  selection.limit = inputs_.request.limit.value_or(JobQueue::kNoLimit);
  selection.capacity = backend->inventory.capacity;
  selection.undeclared_run_alone = backend->undeclared_run_alone;
  for (const std::string& note : spec.notes) inputs_.print_note(note);
  for (const std::string& warning : spec.warnings) inputs_.print_warning(warning);
  for (const std::string& warning : backend->inventory.warnings) inputs_.print_warning(warning);
  for (const std::string& note : backend->notes) inputs_.print_note(note);
}

void RunPlan::apply_to(RunFolder& run, Timestamp now) {
  const RunRequest& request = inputs_.request;
  const std::vector<SpecSource>& earlier = run.state().specs();
  check_shard(run.state());
  for (const std::string& warning :
       earlier.empty() ? Strings() : keep_recorded_tables(spec, earlier.back())) {
    inputs_.print_warning(warning);
  }
  choose_hardware(run.state());
  attach_points(spec, run.state());
  // The spec comes first, so that no crash leaves a kept result under an id that no recorded spec has.
  is_spec_new = earlier.empty() || !earlier.back().means_the_same_as(spec.source);
  if (is_spec_new) run.recorder().record(SpecRecorded{spec.source});
  if (request.keep_results) {
    make_all_finalists(spec, run.state());
    list_all_repeats(spec);
    counts.kept = keep_results(run.recorder(), spec);
    attach_points(spec, run.state());
  }
  edit = effect_of_edit(run.state(), spec);
  if (request.keep_results && counts.kept == 0 && edit.outdated + edit.half_done > 0) {
    inputs_.print_note(
        "--keep-results keeps nothing here. It covers only a change of the command, env, files or "
        "constants.");
  }
  run.recorder().record(RunStarted{inputs_.git_state(), now, std::string(version()), directory,
                                   request.scenarios, backend->inventory.machine, backend->inventory.capacity,
                                   inputs_.repository, inputs_.checkouts});
  ScenarioPolicies(&spec, backend->inventory.capacity, run.recorder()).judge_missed_scores();
  rescore(run);
  draw_ahead(run);
  if (request.where) selection.filter = trial_filter("--where", *request.where, spec, run);
  if (request.filter) selection.filter = request.filter;
  if (request.redo || !request.retry.empty()) reopen(run);
  extend(run);
  review_results(run);
  add_repeats(run);
  for (const std::string& warning : commit_warnings(selection, run.state())) inputs_.print_warning(warning);
  for (const std::string& warning : image_warnings(selection, run.state(), backend->image)) {
    inputs_.print_warning(warning);
  }
}

void RunPlan::check_shard(const State& state) const {
  if (state.specs().empty() || state.specs().back().shard == spec.source.shard) return;
  const Shard held = state.specs().back().shard;
  throw bad_input(
      "{} holds {}. Each shard needs a folder of its own: choose another with --dir.",
      os::short_path(run_folder),
      held.count == 1 ? "a run with no shards" : fmt::format("shard {}/{}", held.index, held.count));
}

void RunPlan::choose_hardware(const State& state) {
  const Inventory& inventory = backend->inventory;
  std::string hardware = inventory.machine.accelerator_model;
  // A driver in trouble is no new hardware, and must not outdate a run's results.
  const bool is_unknown = hardware == kUnknownGpu || inventory.capacity.lost_gpus > 0 ||
                          (!inventory.all_gpus.problem.empty() && hardware == inventory.machine.cpu_model);
  const std::string earlier = state.specs().empty() ? "" : state.specs().back().hardware;
  const bool had_gpus = std::ranges::any_of(
      state.starts(), [](const Start& start) { return !start.record.capacity.gpus.empty(); });
  if (is_unknown && had_gpus && !earlier.empty() && earlier != hardware) {
    inputs_.print_warning(
        fmt::format("taking the hardware to be '{}' still, as when this run last started.", earlier));
    hardware = earlier;
  }
  spec.set_hardware(hardware);
}

// Scores the finished trials that ended while no coordinator ran, or whose objective has changed.
void RunPlan::rescore(RunFolder& run) {
  const bool has_scores =
      run.state().has_scores() || std::ranges::any_of(spec.scenarios, [](const Scenario& scenario) {
        return scenario.analysis.objective.has_value();
      });
  if (!has_scores || run.state().trials().empty()) return;
  Selection::everything(spec).for_each([&](const PlannedTrial& planned) {
    const Trial* trial = run.state().trials().peek(planned.id);
    if (const auto scored = trial ? score_trial(run, spec, *trial) : std::nullopt) {
      if (trial->status == Status::stopped && trial->tuning().score && trial->tuning().score->by != 0 &&
          std::ranges::find(inputs_.request.retry, Status::stopped) == inputs_.request.retry.end()) {
        ++counts.stopped_by_old_objective;
      }
      run.recorder().record(*scored);
    }
  });
  // A search also learns from trials that the spec no longer has.
  for (const Scenario* scenario : selection.scenarios) {
    for (const Study& study : Study::all_of(*scenario, run.state())) {
      for (const TrialId id : study.outside_trials()) {
        const Trial* trial = run.state().find(id);
        if (const auto scored = trial ? score_trial(run, spec, *trial) : std::nullopt) {
          run.recorder().record(*scored);
        }
      }
    }
  }
}

void RunPlan::draw_ahead(RunFolder& run) {
  for (const Scenario* scenario : selection.scenarios) {
    for (Study& study : Study::all_of(*scenario, run.state())) study.draw_ahead(run.recorder());
  }
  attach_points(spec, run.state());
}

// What follows from a search's results is decided again, since an edit or a --retry may change them.
void RunPlan::review_results(RunFolder& run) {
  for (const Scenario* scenario : selection.scenarios) {
    if (scenario->grid.bisects()) {
      for (Study& study : Study::all_of(*scenario, run.state())) study.reconsider(run.recorder());
    }
    choose_finalists(*scenario, run.recorder());
  }
  for (Scenario& scenario : spec.scenarios) attach_finalists(scenario, run.state());
}

// Decides the next round of the cells whose rounds have all finished, so that the start knows that it has
// work.
void RunPlan::add_repeats(RunFolder& run) {
  if (std::ranges::none_of(selection.scenarios,
                           [](const Scenario* scenario) { return scenario->precision.has_value(); })) {
    return;
  }
  selection.margin_of = [margins = std::make_shared<CellMargins>(run)](const Cell& cell, uint32_t repeats) {
    return margins->of(cell, repeats);
  };
  const LaunchTable launches(selection.scenarios, run.state().starts().back().record);
  PreciseRepeats repeats(selection, launches, run.recorder());
  repeats.even_out_revisions();
  while (repeats.is_ready()) repeats.advance();
  for (Scenario& scenario : spec.scenarios) attach_added_repeats(scenario, run.state());
}

// Lets trials run on that finished under a lower `steps`.
void RunPlan::extend(RunFolder& run) {
  if (run.state().trials().empty() || std::ranges::none_of(selection.scenarios, &Scenario::steps)) return;
  selection.walk(TrialCursor::Order::launch, [&](const PlannedTrial& planned) {
    const Trial* trial = run.state().trials().peek(planned.id);
    const int64_t steps = planned.cell->scenario->steps;
    const int64_t had = trial && !trial->attempts.empty() ? trial->attempts.back().budget.steps : 0;
    if (had == 0 || had == steps) return true;
    const bool waits = !trial->is_assigned() && !is_finished(trial->status);
    counts.resumed_to_other_length += waits && !trial->checkpoints.empty() ? 1 : 0;
    if (had > steps || !(trial->is_assigned() || (trial->status == Status::ok && trial->latest()))) {
      return true;
    }
    counts.extended_from_scratch += trial->checkpoints.empty() && !trial->is_assigned() ? 1 : 0;
    run.recorder().record(Extended{planned.id, steps});
    return ++counts.extended < selection.limit;
  });
}

// Applies --retry and --redo.
void RunPlan::reopen(RunFolder& run) {
  make_all_finalists(spec, run.state());
  const auto redone =
      inputs_.request.redo ? trial_filter("--redo", *inputs_.request.redo, spec, run) : nullptr;
  const Skips skips(selection.scenarios, selection.capacity, run.state());
  uint64_t to_run = 0;
  selection.walk(TrialCursor::Order::launch, [&](const PlannedTrial& planned) {
    const Trial* trial = run.state().trials().peek(planned.id);
    if (!trial && planned.cell->scenario->is_confirming(planned.repeat)) return true;
    const bool is_done = trial && trial->is_done();
    const bool from_scratch = is_done && redone && redone(planned);
    if (from_scratch ||
        (is_done && std::ranges::find(inputs_.request.retry, trial->status) != inputs_.request.retry.end())) {
      run.recorder().record(Reopened{planned.id, from_scratch});
      ++counts.reopened;
      ++to_run;
    } else if (!is_done && inputs_.request.limit && !skips.judge(*planned.cell, planned.repeat)) {
      ++to_run;
    }
    // A trial that --limit will not reach keeps its result.
    return to_run < selection.limit;
  });
  if (counts.reopened == 0) {
    inputs_.print_note(fmt::format("{} matches no finished trial{}.",
                                   inputs_.request.redo ? "--redo" : "--retry",
                                   inputs_.request.limit ? " within --limit" : ""));
    if (std::ranges::any_of(run.state().trials().unpacked(), &Trial::is_skipped_by_rule)) {
      inputs_.print_note(
          "skips are decided afresh at each start. To run those trials, lift the rule: --set "
          "'oom.monotonic=[]' or --set 'skip_if=[]'.");
    }
  }
}

}  // namespace onward
