#include "analysis/trial_rows.h"

#include "analysis/clone_check.h"
#include "analysis/figures.h"
#include "analysis/metric_history.h"
#include "analysis/raw_files.h"
#include "base/path.h"
#include "base/shell_quote.h"
#include "base/suggest.h"
#include "formats/divergence.h"

namespace onward {
namespace {

// What an unfinished attempt measured is in the history, and is not the trial's result.
bool has_result(const Trial* trial) {
  return trial && trial->latest() && trial->reason.empty() && trial->status != Status::pending;
}

Fields measurements_of(const AttemptResult& result, size_t room_for_more = 0) {
  Fields fields;
  if (!result.wall) return fields;
  fields.reserve(builtin_metric_names().size() + room_for_more);
  fields.push_back({"wall_s", Value::number(to_seconds(*result.wall))});
  fields.push_back({"user_s", Value::number(to_seconds(result.user))});
  fields.push_back({"system_s", Value::number(to_seconds(result.system))});
  fields.push_back({"max_rss_bytes", Value::count(result.max_rss_bytes)});
  return fields;
}

// Returns a word for what ended the attempt from outside, or "" if it exited by itself.
std::string_view cause_of(const Attempt& attempt) {
  if (attempt.result.cause != Cause::none) return kCauseNames[static_cast<size_t>(attempt.result.cause)];
  return attempt.status == Status::lost ? "worker_died"
                                        : kKillReasonNames[static_cast<size_t>(attempt.result.killed)];
}

Value end_step_of(const MetricHistory::Part& part) {
  const Attempt& attempt = *part.attempt;
  const double saved = attempt.saves > 0        ? static_cast<double>(attempt.highest_saved)
                       : attempt.resumed_from() ? static_cast<double>(attempt.start_step())
                                                : NAN;
  const double step = std::fmax(part.raw.samples.last_step(), saved);
  return std::isnan(step) ? Value() : Value::number(step);
}

// Reads the samples of all the attempts that a resumed trial builds on.
Record read_across_attempts(const RunFolder& run, const Trial& trial, const AnalysisKeys& keys,
                            Warnings& warnings) {
  const MetricHistory history(run, trial, keys, warnings);
  for (const MetricHistory::Part& part : history.parts()) {
    const Strings signs = part.is_kept() ? history.resume_warnings(part) : Strings();
    if (signs.empty()) continue;
    warnings.add(
        "resume",
        fmt::format("trial {}: {}. 'onward check-resume' tells whether resuming changes the training.",
                    to_string(trial.def.id), signs.front()));
    break;
  }
  for (const MetricHistory::Part& part : history.parts()) {
    const auto warning = part.trial == &trial ? unchanged_clone_warning(run, part, keys) : std::nullopt;
    if (!warning) continue;
    warnings.add("clone", fmt::format("trial {}: {}.", to_string(trial.def.id), *warning));
    break;
  }
  return {.samples = history.kept_samples(), .throttling = history.parts().back().raw.throttling};
}

void add_feasibility(const AnalysisKeys& keys, Row& row, Warnings& warnings) {
  const Expression::Lookup lookup = [&](const std::string& name) { return row.lookup(name); };
  row.feasible = true;
  for (const Constraint& constraint : keys.constraints) {
    if (constraint.excess(lookup) > 0) row.feasible = false;
    const std::string* metric = constraint.unusable_metric(lookup);
    if (!metric) continue;
    warnings.add("constraint " + *metric,
                 fmt::format("trial {} has no number for '{}', so it breaks the constraint \"{}\". {}",
                             to_string(row.trial), *metric, constraint.text(),
                             suggest(*metric, names_in({row}, &Row::metrics), "It has")));
  }
}

Value resources_of(const Allocation& allocation) {
  std::vector<Value> cpus;
  std::vector<Value> gpus;
  for (const uint32_t cpu : allocation.cpus) cpus.push_back(Value::integer(cpu));
  for (const Gpu& gpu : allocation.gpus) gpus.push_back(gpu_as_value(gpu));
  return Value::map(
      {{"cpus", Value::list(std::move(cpus))},
       {"gpus", Value::list(std::move(gpus))},
       {"memory_bytes",
        allocation.needs.memory_bytes > 0 ? Value::count(allocation.needs.memory_bytes) : Value()},
       {"alone", text_or_null(kIsolationNames[static_cast<size_t>(allocation.alone)])}});
}

// Returns a shell command that gives the code of an attempt, or null if that is not known.
Value restore_command(const RunFolder& run, const Trial& trial, const Attempt& attempt) {
  const GitState& git = run.state().git_of(trial, attempt);
  const Checkout* checkout =
      run.state().starts()[attempt.start].record.checkout_for(unpack_params(trial.params_of(attempt)));
  if (checkout && run.files().is_folder(checkout->root)) {
    return Value::text(shell_join({"cd", checkout->root}));
  }
  if (git.snapshot > 0) return Value::text(shell_join({"cd", run.layout().snapshot_dir(git.snapshot)}));
  if (!git.git_commit || (git.git_dirty == true && git.git_diff.empty())) return {};
  const std::string folder =
      join_path(run.layout().by_hand_dir(),
                "code-" + git.git_commit->substr(0, 10) + (git.git_diff.empty() ? "" : "-" + git.git_diff));
  Strings steps{shell_join({"git", "-C", run.state().starts()[attempt.start].record.directory, "worktree",
                            "add", "--detach", folder, *git.git_commit}),
                shell_join({"cd", folder})};
  if (!git.git_diff.empty()) {
    steps.push_back(shell_join({"git", "apply", run.layout().diff_file(git.git_diff)}));
  }
  return Value::text(join(steps, " && "));
}

Value path_if_present(const RunFolder& run, const std::string& path) {
  return run.files().size(path) ? Value::text(path) : Value();
}

}  // namespace

Fields fields_of(const TrialDef& trial) {
  return {{"trial", Value::text(to_string(trial.id))},
          {"scenario", text_or_null(trial.scenario)},
          {"params", Value::map(unpack_params(trial.params))},
          {"repeat", Value::integer(trial.repeat)}};
}

Value gpu_as_value(const Gpu& gpu) {
  return Value::map({{"name", Value::text(gpu.name)},
                     {"uuid", text_or_null(gpu.uuid)},
                     {"model", Value::text(gpu.model)},
                     {"memory_bytes", gpu.memory_bytes > 0 ? Value::count(gpu.memory_bytes) : Value()}});
}

Row bare_row(const RunFolder& run, TrialRef ref, Warnings& warnings) {
  Row row{.trial = ref.id(), .status = ref.status(), .in_spec = ref.planned != nullptr};
  row.scenario = ref.planned ? ref.planned->cell->scenario->name : ref.trial->def.scenario;
  row.params = ref.planned ? ref.planned->cell->params : unpack_params(ref.trial->def.params);
  row.repeat = ref.planned ? ref.planned->repeat : ref.trial->def.repeat;
  row.is_member = ref.planned && ref.planned->cell->scenario->pbt;
  row.is_confirming = ref.planned && ref.planned->cell->scenario->is_confirming(row.repeat);
  row.stops_when_precise = ref.planned && ref.planned->cell->scenario->precision;
  if (!ref.trial) return row;

  const State& state = run.state();
  if (!ref.trial->tuning().params.empty()) row.params = unpack_params(ref.trial->tuning().params);
  row.attempts = ref.trial->launches();
  const Attempt* attempt = ref.trial->latest();
  if (!ref.trial->reason.empty()) {
    row.evidence = *ref.trial->reason;
    row.host = state.starts()[ref.trial->decided_at_start].record.machine.host;
    row.accelerator_model = state.starts()[ref.trial->decided_at_start].record.machine.accelerator_model;
  }
  if (!has_result(ref.trial)) return row;

  const WorkerAdded& worker = state.worker_of(*attempt);
  row.exit_code = attempt->result.exit_code;
  row.signal = attempt->result.signal;
  row.evidence = ref.trial->evidence();
  row.host = worker.host();
  row.accelerator_model = state.accelerator_of(*attempt);
  if (const std::string& note = *attempt->result.note; !note.empty()) {
    warnings.add(note.substr(0, note.find_first_of(":0123456789")),
                 fmt::format("trial {}: {}.", to_string(row.trial), note));
  }
  row.timestamp = attempt->result.started_at;
  row.conditions = {
      .commit = state.git_of(*ref.trial, *attempt).describe_commit(),
      .needs = attempt->allocation().needs,
      .context = ref.planned ? ref.planned->cell->context_hash : state.starts()[attempt->start].spec + 1,
      .steps = attempt->budget.steps,
      .is_of_revision = !state.starts()[attempt->start].record.checkouts.empty(),
      .was_resumed = attempt->resumed_from() != nullptr,
      .started_warm = attempt->result.started_warm};
  if (worker.pilot) row.conditions.image = worker.pilot->image;
  return row;
}

void add_metrics(const RunFolder& run, const Trial* trial, const AnalysisKeys& keys, Row& row,
                 Warnings& warnings) {
  if (!has_result(trial)) return;
  Record raw = trial->latest()->resumed_from()
                   ? read_across_attempts(run, *trial, keys, warnings)
                   : read_raw_files(run, row.trial, *trial->latest(), keys, warnings);
  row.metrics = measurements_of(trial->latest()->result, raw.samples.all().size() + keys.derive.size());
  add_figures(raw.samples, keys, row, warnings);
  if (const auto sign = row.status == Status::ok ? hidden_divergence(row.metrics) : std::nullopt) {
    warnings.add("diverged", fmt::format("trial {} has diverged, and cannot be the best: {}.",
                                         to_string(row.trial), *sign));
  }
  if (row.status == Status::ok && !keys.constraints.empty()) add_feasibility(keys, row, warnings);
  row.conditions.throttling = std::move(raw.throttling);
}

Row row_of(const RunFolder& run, TrialRef ref, Warnings& warnings) {
  Row row = bare_row(run, ref, warnings);
  add_metrics(run, ref.trial, ref.analysis_keys(), row, warnings);
  return row;
}

std::vector<Fields> history_of(const RunFolder& run, const Trial& trial, const AnalysisKeys& keys) {
  Warnings ignored_warnings;
  return history_of(run, trial, MetricHistory(run, trial, keys, ignored_warnings));
}

std::vector<Fields> history_of(const RunFolder& run, const Trial& trial, const MetricHistory& history) {
  std::vector<Fields> entries;
  for (const MetricHistory::Part& part : history.parts()) {
    if (part.trial != &trial) continue;
    const Attempt& attempt = *part.attempt;
    const Trial* maker = attempt.given ? run.state().maker_of(*attempt.given).first : nullptr;
    const AttemptResult& result = attempt.result;
    const WorkerAdded& worker = run.state().worker_of(attempt);
    const GitState& git = run.state().git_of(trial, attempt);
    const AttemptFiles files = run.files_of(attempt);
    entries.push_back(
        {{"attempt", Value::count(part.number())},
         {"status", Value::text(name_of(attempt.status))},
         {"start_step", Value::integer(attempt.start_step())},
         {"end_step", end_step_of(part)},
         {"world_size", Value::integer(attempt.allocation().needs.world_size())},
         {"resumed_from",
          attempt.resumed_from() ? Value::text(run.layout().path_of(*attempt.given)) : Value()},
         {"cloned_from", maker && maker != &trial ? Value::text(to_string(maker->def.id)) : Value()},
         {"checkpoints_saved", Value::count(attempt.saves)},
         {"lost_s", Value::number(to_seconds(result.duration() - part.kept_time(result.duration())))},
         {"warnings", Value::list_of_text(history.resume_warnings(part))},
         {"params", Value::map(unpack_params(trial.params_of(attempt)))},
         {"superseded", Value::boolean(part.number() <= trial.superseded)},
         {"started_at", Value::text(format_timestamp(result.started_at))},
         {"exit_code", integer_or_null(result.exit_code)},
         {"signal", integer_or_null(result.signal)},
         {"evidence", text_or_null(*result.evidence)},
         {"cause", text_or_null(cause_of(attempt))},
         {"note", text_or_null(result.note.empty() ? join(*attempt.damage, "; ") : *result.note)},
         {"host", Value::text(worker.host())},
         {"job", text_or_null(worker.job)},
         {"image", text_or_null(worker.pilot ? worker.pilot->image : "")},
         {"accelerator_model", Value::text(run.state().accelerator_of(attempt))},
         {"resources", resources_of(attempt.allocation())},
         {"git_commit", text_or_null(git.git_commit.value_or(""))},
         {"git_dirty", git.git_dirty ? Value::boolean(*git.git_dirty) : Value()},
         {"started_warm", Value::boolean(result.started_warm)},
         {"restore_code", restore_command(run, trial, attempt)},
         {"metrics", Value::map(measurements_of(result))},
         {"files",
          Value::map(
              {{"stdout", path_if_present(run, files.stdout_file())},
               {"stderr", path_if_present(run, files.stderr_file())},
               {"hooks", path_if_present(run, files.hooks_file())},
               {"service", path_if_present(run, files.service_log())},
               {"metrics", path_if_present(run, files.metrics_file())},
               {"telemetry", path_if_present(run, files.telemetry_file())},
               {"gpu_telemetry", path_if_present(run, files.gpu_telemetry_file())},
               {"config", path_if_present(
                              run, files.config_file(run.files().size(files.config_file(true)).has_value()))},
               {"output_dir", path_if_present(run, files.output_dir())},
               {"checkpoint_dir", path_if_present(run, files.checkpoint_dir())}})}});
  }
  return entries;
}

}  // namespace onward
