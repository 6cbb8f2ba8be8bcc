#include "run/run_plan.h"

#include <algorithm>

#include "analysis/objective.h"
#include "base/path.h"
#include "base/suggest.h"
#include "base/unicode.h"
#include "base/version.h"
#include "cli/locate.h"
#include "cli/output.h"
#include "cli/running/one_line_spec.h"
#include "os/clock.h"
#include "os/environment.h"
#include "run/trial_filter.h"
#include "slurm/allocation.h"
#include "spec/tables.h"
#include "tuning/asha.h"

namespace onward {
namespace {

Shard parse_shard(const std::string& text) {
  constexpr int64_t kMaxShards = 100'000;
  const auto parts = split(text, '/');
  const int64_t index = parse_integer(parts.front()).value_or(-1);
  const int64_t count = parse_integer(parts.back()).value_or(0);
  if (parts.size() != 2 || index < 0 || index >= count || count > kMaxShards) {
    throw bad_input("--shard takes I/N with I from 0 to N - 1, as in 0/4, not '{}'.", text);
  }
  return {static_cast<uint32_t>(index), static_cast<uint32_t>(count)};
}

std::vector<Status> parse_retried(const Strings& given) {
  const Strings allowed{"failed", "timeout", "stalled", "diverged", "oom", "cancelled", "stopped", "skipped"};
  std::vector<Status> statuses;
  for (const std::string& name : list_flag(given)) {
    if (name == "ok") {
      throw bad_input(
          "--retry is for trials that ended badly. To run others again: --redo \"status = 'ok'\".");
    }
    const auto status = contains(allowed, name) ? status_named(name) : std::nullopt;
    if (!status) throw bad_input("--retry does not take '{}'. {}", name, suggest(name, allowed, "It takes"));
    statuses.push_back(*status);
  }
  return statuses;
}

bool any_scenario(const Selection& selection, bool (Resources::*test)() const) {
  return std::ranges::any_of(selection.scenarios,
                             [&](const Scenario* scenario) { return (scenario->resources.*test)(); });
}

// A commit is no part of identity, so a CI job that finds an old run would report its results as new.
void warn_of_other_commits(const Selection& selection, const State& state) {
  const GitState& now = state.git_states().back();
  const auto is_other = [&](const GitState& git) {
    return git.git_commit && git.git_commit != now.git_commit;
  };
  if (!now.git_commit || std::ranges::none_of(state.git_states(), is_other)) return;
  uint64_t results = 0;
  uint64_t others = 0;
  std::set<std::string> commits;
  selection.for_each([&](const PlannedTrial& planned) {
    const Trial* trial = state.find(planned.id);
    if (!trial || !trial->is_done() || !trial->latest()) return;
    ++results;
    if (!is_other(state.git_of(*trial->latest()))) return;
    ++others;
    commits.insert(state.git_of(*trial->latest()).describe_commit());
  });
  if (others == 0) return;
  print_warning(fmt::format(
      "{} from commit {}, and {} from {}. To measure this one, add --dir or --redo true.",
      others == results ? "the results are"
                        : fmt::format("{} of the {} results {}", others, results, others == 1 ? "is" : "are"),
      shortened(join({commits.begin(), commits.end()}, " or "), 100), others == results ? "none" : "not",
      now.describe_commit()));
}

}  // namespace

std::vector<Option> RunFlags::options() {
  return {
      {"SPEC", "", "A spec in YAML or JSON; or leave it out and give the command after --", &spec},
      {"-p,--param", "NAME=A,B", "An axis, for a command given after --", &axes},
      {"--dir", "DIR", "The run folder (default: runs/<spec's stem> beside the spec)", &dir},
      {"-j,--parallel", "N", "Run N trials at a time", &parallel},
      {"--where", "EXPR", "Only the trials for which EXPR holds", &where},
      {"--scenario", "NAME", "Only these scenarios, optional ones too", &scenarios},
      {"--limit", "N", "At most N unfinished trials this time", &limit},
      {"--shard", "I/N", "Only shard I (from 0) of N, in a folder of its own", &shard},
      {"--set", "KEY=VALUE", "Override a key (timeout=1h, matrix.batch=[8,16]) or a parameter", &overrides},
      {"--retry", "STATUSES", "Run again what ended so: failed,oom,timeout,cancelled", &retry,
       "failed oom timeout stalled diverged cancelled"},
      {"--redo", "EXPR", "Run these trials again from scratch, keeping the old attempts", &redo},
      {"--keep-results", "", "Keep results although the command, env, files or a constant changed",
       &keep_results},
      {"--backend", "NAME", "Where trials run: local or slurm", &backend, "local slurm"}};
}

RunPlan::RunPlan(const RunFlags& flags, Notes notes)
    : flags_(flags), notes_(notes), retried_(parse_retried(flags.retry)) {
  SpecSource source = read_source();
  // Git takes as long as all the rest of a start, so it is asked early.
  git_.emplace(directory);
  const SpecFolder folder(directory);
  spec = load_spec(std::move(source), &folder);
  selection = Selection::named(spec, list_flag(flags.scenarios));
  if (flags.limit) selection.limit = number_flag("--limit", *flags.limit, 1, kMaxTrials);
  if (flags.parallel) spec.parallel = number_flag("-j", *flags.parallel, 1, kMaxParallel);
  check_usable_as_run(os::disk(), run_folder);
  spec.slurm ? turn_to_slurm(*spec.slurm) : take_stock();
  if (notes == Notes::told_already) return;
  for (const std::string& note : spec.notes) print_note(note);
  warn_of_machine();
}

void RunPlan::turn_to_slurm(const SlurmSettings& settings) {
  constexpr uint32_t kJobsByDefault = 8;
  inventory = read_inventory(false);
  inventory.capacity = {.is_cluster = true, .stated_gpu_memory_bytes = settings.gpu_memory_bytes};
  inventory.machine.accelerator_model =
      os::variable("ONWARD_ACCELERATOR_MODEL").value_or(settings.describe_hardware());
  selection.capacity = inventory.capacity;
  script.emplace(settings, RunLayout(run_folder), directory);
  max_jobs = settings.max_jobs.value_or(spec.parallel.value_or(kJobsByDefault));
  parallel = std::min(max_jobs, spec.parallel.value_or(max_jobs));
}

void RunPlan::take_stock() {
  inventory = read_inventory(spec.cares_about_gpus());
  selection.capacity = inventory.capacity;
  selection.undeclared_run_alone = !spec.parallel && any_scenario(selection, &Resources::is_declared);
  parallel = spec.parallel.value_or(selection.undeclared_run_alone ? inventory.capacity.cpu_limit : 1);
}

void RunPlan::warn_of_machine() const {
  for (const std::string& warning : inventory.warnings) print_warning(warning);
  if (const std::string& problem = inventory.all_gpus.problem;
      !problem.empty() && any_scenario(selection, &Resources::may_take_gpus)) {
    print_warning(problem +
                  (inventory.capacity.gpus.empty()
                       ? ", and no GPU was found. If there are some, name them in CUDA_VISIBLE_DEVICES."
                       : ", so the GPUs' models are unknown and they have no telemetry."));
  }
  if (spec.skips_by_gpu_memory() && !inventory.capacity.gpu_memory_bytes()) {
    print_warning(fmt::format("{} is unknown here, so no rule of skip_if that needs it holds.{}",
                              kGpuMemoryName, spec.slurm ? " Set slurm.gpu_memory." : ""));
  }
  const auto job = SlurmAllocation::current();
  if (job && spec.slurm) {
    print_note(
        fmt::format("this is Slurm job {}, and trials will get jobs of their own. To run them in this one, "
                    "add --backend local.",
                    job->id));
  } else if (job && job->nodes > 1 && !any_scenario(selection, &Resources::may_span_nodes)) {
    print_warning(
        fmt::format("job {} has {} nodes, but a trial leaves the first only with resources.nodes. To spread "
                    "trials over nodes, use 'backend: slurm'.",
                    job->id, job->nodes));
  }
}

void RunPlan::settle_hardware(const State& state) {
  std::string hardware = inventory.machine.accelerator_model;
  // A driver in trouble is no new hardware, and must not outdate a run's results.
  const bool is_unknown = hardware == kUnknownGpu || inventory.capacity.lost_gpus > 0 ||
                          (!inventory.all_gpus.problem.empty() && hardware == inventory.machine.cpu_model);
  const std::string earlier = state.specs().empty() ? "" : state.specs().back().hardware;
  const bool had_gpus = std::ranges::any_of(
      state.starts(), [](const Start& start) { return !start.record.capacity.gpus.empty(); });
  if (is_unknown && had_gpus && !earlier.empty() && earlier != hardware) {
    print_warning(
        fmt::format("taking the hardware to be '{}' still, as when this run last started.", earlier));
    hardware = earlier;
  }
  spec.set_hardware(hardware);
}

SpecSource RunPlan::read_source() {
  if (flags_.recorded) {
    SpecSource source = flags_.recorded->first;
    source.overrides.insert(source.overrides.end(), flags_.overrides.begin(), flags_.overrides.end());
    directory = flags_.recorded->second;
    run_folder = os::absolute_path(flags_.dir.value_or(""));
    return source;
  }
  if (flags_.spec.has_value() == !flags_.command.empty() || (flags_.spec && !flags_.axes.empty())) {
    throw bad_input(
        "give either a spec, or a command after '--', as in: onward run -p size=1,2,4 -- ./bench "
        "{{{{size}}}}{}",
        flags_.spec && !flags_.axes.empty() ? "\nTo change an axis of a spec, use --set." : "");
  }
  if (flags_.spec && os::disk().is_folder(*flags_.spec)) {
    throw bad_input("{} is a folder. To start or resume a run, name its spec.", *flags_.spec);
  }
  SpecSource source = flags_.spec ? read_spec_file(*flags_.spec) : one_line_spec(flags_.axes, flags_.command);
  source.overrides = flags_.overrides;
  if (flags_.backend) source.overrides.push_back("backend=" + *flags_.backend);
  if (flags_.shard) source.shard = parse_shard(*flags_.shard);

  directory = folder_of_spec(flags_.spec.value_or("."));
  const std::string name = flags_.spec ? stem_of(*flags_.spec) : one_line_run_name(flags_.command);
  run_folder = os::absolute_path(flags_.dir.value_or(default_run_folder(directory, name, source.shard)));
  return source;
}

void RunPlan::apply_to(RunFolder& run) {
  const std::vector<SpecSource>& earlier = run.state().specs();
  if (!earlier.empty() && earlier.back().shard != spec.source.shard) {
    const Shard held = earlier.back().shard;
    throw bad_input(
        "{} holds {}. Each shard needs a folder of its own: choose another with --dir.",
        os::short_path(run_folder),
        held.count == 1 ? "a run with no shards" : fmt::format("shard {}/{}", held.index, held.count));
  }
  if (!earlier.empty()) print_warnings(keep_recorded_tables(spec, earlier.back()));
  run.collect(probe_locally, os::now());
  settle_hardware(run.state());
  attach_points(spec, run.state());
  if (flags_.keep_results) kept = keep_results(run.recorder(), spec);
  edit = effect_of_edit(run.state(), spec);
  if (flags_.keep_results && kept == 0 && edit.outdated + edit.half_done > 0) {
    print_note(
        "--keep-results keeps nothing here. It covers only a change of the command, env, files or "
        "constants.");
  }
  if (earlier.empty() || !earlier.back().means_the_same_as(spec.source)) {
    run.recorder().record(SpecRecorded{spec.source});
  }
  run.recorder().record(RunStarted{git_->answer().value_or(GitState()), os::time_of_day(),
                                   std::string(version()), directory, list_flag(flags_.scenarios),
                                   inventory.machine, inventory.capacity});
  judge_missed_rungs(spec, run.recorder());
  score_afresh(run);
  draw_ahead(run);
  if (flags_.where) selection.filter = trial_filter("--where", *flags_.where, spec, run);
  if (flags_.redo || !retried_.empty()) reopen(run);
  extend(run);
  if (notes_ == Notes::print_message) warn_of_other_commits(selection, run.state());
}

void RunPlan::score_afresh(RunFolder& run) {
  const bool has_scores =
      std::ranges::any_of(run.state().trials(), [](const Trial& trial) { return trial.tuned != nullptr; }) ||
      std::ranges::any_of(spec.scenarios,
                          [](const Scenario& scenario) { return scenario.analysis.objective.has_value(); });
  if (!has_scores || run.state().trials().empty()) return;
  Selection::everything(spec).for_each([&](const PlannedTrial& planned) {
    const Trial* trial = run.state().find(planned.id);
    if (const auto scored = trial ? score_trial(run, spec, *trial) : std::nullopt) {
      if (trial->status == Status::stopped && trial->tuning().score && trial->tuning().score->by != 0 &&
          std::ranges::find(retried_, Status::stopped) == retried_.end()) {
        ++stopped_by_old_objective;
      }
      run.recorder().record(*scored);
    }
  });
}

void RunPlan::draw_ahead(RunFolder& run) {
  for (const Scenario* scenario : selection.scenarios) {
    for (Study& study : Study::all_of(*scenario, run.state())) study.draw_ahead(run.recorder());
  }
  attach_points(spec, run.state());
}

void RunPlan::extend(RunFolder& run) {
  if (run.state().trials().empty() || std::ranges::none_of(selection.scenarios, &Scenario::steps)) return;
  selection.walk(TrialCursor::Order::launch, [&](const PlannedTrial& planned) {
    const Trial* trial = run.state().find(planned.id);
    const int64_t steps = planned.cell->scenario->steps;
    const int64_t had = trial && !trial->attempts.empty() ? trial->attempts.back().budget.steps : 0;
    if (had == 0 || had == steps) return true;
    const bool waits = !trial->is_assigned() && !is_finished(trial->status);
    resumed_to_other_length += waits && !trial->checkpoints.empty() ? 1 : 0;
    if (had > steps || !(trial->is_assigned() || (trial->status == Status::ok && trial->latest()))) {
      return true;
    }
    extended_from_scratch += trial->checkpoints.empty() && !trial->is_assigned() ? 1 : 0;
    run.recorder().record(Extended{planned.id, steps});
    return ++extended < selection.limit;
  });
}

void RunPlan::reopen(RunFolder& run) {
  const auto redone = flags_.redo ? trial_filter("--redo", *flags_.redo, spec, run) : nullptr;
  const Skips skips(selection.scenarios, selection.capacity, run.state());
  uint64_t to_run = 0;
  selection.walk(TrialCursor::Order::launch, [&](const PlannedTrial& planned) {
    const Trial* trial = run.state().find(planned.id);
    const bool is_done = trial && trial->is_done();
    const bool from_scratch = is_done && redone && redone(planned);
    if (from_scratch || (is_done && std::ranges::find(retried_, trial->status) != retried_.end())) {
      run.recorder().record(Reopened{planned.id, from_scratch});
      ++reopened;
      ++to_run;
    } else if (!is_done && flags_.limit && !skips.judge(*planned.cell, planned.repeat)) {
      ++to_run;
    }
    // What --limit will not reach keeps its result.
    return to_run < selection.limit;
  });
  if (reopened == 0) {
    print_note(fmt::format("{} matches no finished trial{}.", flags_.redo ? "--redo" : "--retry",
                           flags_.limit ? " within --limit" : ""));
    if (std::ranges::any_of(run.state().trials(), &Trial::is_skipped_by_rule)) {
      print_note(
          "skips are decided afresh at each start. To run those trials, lift the rule: --set "
          "'oom.monotonic=[]' or --set 'skip_if=[]'.");
    }
  }
}

}  // namespace onward
