#include "cli/running/run_session.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "analysis/best_checkpoints.h"
#include "analysis/objective.h"
#include "base/unicode.h"
#include "cli/running/run_summary_printer.h"
#include "os/clock.h"
#include "os/limits.h"
#include "os/terminal.h"
#include "report/labels.h"
#include "run/run_hooks.h"

namespace onward {
namespace {

// The search reads a trial's raw files, which grow, so for running trials it may take a twentieth of the
// time.
Retention::FindBest paced_search_for_best(const RunFolder& run, const Spec& spec) {
  return [&run, &spec, next = Instant()](const Trial& trial) mutable -> std::optional<Strings> {
    const Instant start = os::now();
    if (start < next && trial.is_assigned()) return std::nullopt;
    Strings paths = checkpoints_to_spare(run, spec, trial);
    next = start + 20 * (os::now() - start);
    return paths;
  };
}

SchedulerConfig policy_for(const RunPlan& plan, const SelectionCounts& counts, const SessionFlags& flags,
                           const SelectedJobs& jobs, const RunFolder& run, CodeWatch& code) {
  return {
      .parallel = plan.parallel,
      .limit = plan.selection.limit,
      .fail_fast = flags.fail_fast,
      .is_new_run = counts.done.total() == 0 && plan.reopened + plan.extended == 0,
      .halts_at_pause = flags.is_isolated,
      .capacity = plan.inventory.capacity,
      .fleet = plan.script ? std::optional(FleetLimits{plan.script->terms(), plan.max_jobs}) : std::nullopt,
      .launch_specs = jobs.launch_specs(plan.directory),
      .spec = &plan.spec,
      .score = [&run, &plan](const Trial& trial) { return score_trial(run, plan.spec, trial); },
      .find_best_checkpoints = paced_search_for_best(run, plan.spec),
      .may_launch = [&code] { return code.check(os::now()); }};
}

Progress::Style style_for(const SessionFlags& flags) {
  if (flags.quiet) return Progress::Style::quiet;
  return !flags.detaches && LiveRegion::suits(os::Stream::err) ? Progress::Style::terminal
                                                               : Progress::Style::log;
}

}  // namespace

RunSession::RunSession(RunPlan& plan, RunFolder& run, const SelectionCounts& counts,
                       const SessionFlags& flags)
    : plan_(plan),
      run_(run),
      counts_(counts),
      flags_(flags),
      started_(os::now()),
      jobs_(plan.selection, run.recorder()),
      score_(run.state(), counts),
      progress_(run, plan.spec, score_, style_for(flags)),
      news_(run, plan.spec),
      code_(run.recorder(), counts.with_work),
      process_(run, jobs_, policy_for(plan, counts, flags, jobs_, run, code_),
               {plan.inventory.machine.accelerator_model, plan.script ? &*plan.script : nullptr,
                [this](const Event& event) { note(event); },
                [this](const std::string& news) { tell_of_jobs(news); }}) {
  process_.set_deadline(flags.deadline);
  process_.coordinator().commit_now();
  is_counting_ = true;
}

void RunSession::note(const Event& event) {
  if (!is_counting_) return;
  score_.note(event);
  if (const auto* ended = std::get_if<Ended>(&event)) progress_.note(*ended);
  if (const auto* changed = std::get_if<GitChanged>(&event)) {
    process_.scheduler().withdraw_queued();
    progress_.say(printable(fmt::format("warning: the code has changed, and trials now start from commit {}.",
                                        changed->describe_commit())));
  }
  for (const std::string& line : news_.about(event)) progress_.say(printable(line));
  const NodeHealth* health = process_.scheduler().node_health();
  if (!health) return;
  const auto* gone = std::get_if<WorkerGone>(&event);
  if (gone && gone->ending.fate == JobEndReason::failed_to_start) {
    tell_of_jobs("warning: a job did not start: " + gone->ending.words);
  }
  for (const auto& [node, fault] : health->excluded()) {
    if (told_nodes_.insert(node).second) {
      tell_of_jobs(fmt::format("warning: node {} is excluded until the next start: {}", node, fault));
    }
  }
}

void RunSession::close(ExitCode code) {
  if (const Strings left = process_.close(code); !left.empty()) print_warning(describe_jobs_left(left));
}

void RunSession::tell_of_jobs(const std::string& news) {
  if (!flags_.quiet || news.starts_with("warning")) progress_.say(printable_lines(news));
}

ExitCode RunSession::run() {
  ExitCode code = ExitCode::cannot_go_on;
  try {
    code = run_trials();
  } catch (const std::exception& error) {
    progress_.pause();
    print_error(os::describe_exception(error));
    if (process_.has_run_folder()) {
      print_message(
          "Finished work is safe. Run again to resume, and to adopt any trial that is still running.");
    }
    if (const auto* own = dynamic_cast<const Error*>(&error)) code = own->code();
  }
  const Spec& spec = plan_.spec;
  if (spec.on_finish.empty()) return code;
  RunHook hook = RunHook::of(spec.on_finish, spec.scenarios.front().launch_spec, spec.constants);
  hook.variables.push_back({"ONWARD_RUN", plan_.run_folder});
  hook.variables.push_back({"ONWARD_EXIT_CODE", std::to_string(static_cast<int>(code))});
  if (const auto failure = run_on_finish(hook, plan_.directory, process_.signals())) {
    print_warning(fmt::format("'on_finish' failed: {}.", *failure));
  }
  return code;
}

ExitCode RunSession::run_trials() {
  if (!flags_.quiet) announce();
  for (const TrialId stray : score_.strays()) {
    print_note(
        fmt::format("{} is still running, though it is no longer selected. It keeps its slot until it ends, "
                    "or is cancelled.",
                    trial_label(run_.state().find(stray)->def)));
  }
  for (const std::string& line : news_.at_the_start(plan_.selection)) print_message(line);
  warn_of_occupied_gpus();
  if (const auto failure = set_up()) {
    close(ExitCode::trials_failed);
    print_error(fmt::format("'setup' failed ({}), so no trial was started.", *failure));
    return ExitCode::trials_failed;
  }
  AllocationDeadline job_limit(plan_.selection);
  process_.run_until([&] {
    if (job_limit.has_come(os::now()) && process_.scheduler().halt() != HaltReason::stop) {
      progress_.say("This Slurm job is near its time limit.");
      process_.scheduler().stop({});
    }
    watch_code();
    tell_of_halt();
    progress_.flush(os::now());
    return process_.coordinator().is_finished(os::now());
  });
  progress_.pause();
  const ExitCode code = exit_code();
  close(code);
  if (flags_.is_isolated) return code;
  attach_points(plan_.spec, run_.state());
  const RunSummaryPrinter printer{plan_, run_, counts_, score_, process_.scheduler(), news_, code};
  printer.print_results(flags_.format, flags_.quiet);
  printer.print_summary(os::now() - started_);
  printer.advise();
  return code;
}

void RunSession::announce() const {
  const std::string& folder = run_.name();
  if (counts_.to_run == 0) {
    return print_message(fmt::format("Nothing to run in {}.", folder));
  }
  std::string line = fmt::format("Running {}{} in {}", counts_.is_exact ? "" : "at most ",
                                 count_of(counts_.to_run, "trial"), folder);
  if (plan_.script) {
    line += fmt::format(", in up to {}", count_of(plan_.parallel, "Slurm job"));
  } else if (plan_.parallel > 1) {
    line += fmt::format(", {}{} at a time", plan_.spec.parallel ? "" : "as many as fit and at most ",
                        plan_.parallel);
  }
  if (counts_.done.total() > 0) {
    line += fmt::format("; {} finished before", with_commas(counts_.done.total()));
  }
  if (counts_.to_skip > 0) line += fmt::format("; {} skipped", with_commas(counts_.to_skip));
  if (!counts_.adopted.empty()) {
    line += fmt::format("; adopted {} still running", with_commas(counts_.adopted.size()));
  }
  print_message(line + ".");
}

void RunSession::warn_of_occupied_gpus() const {
  std::vector<Gpu> ours;
  for (const Trial* trial : run_.state().running()) {
    std::ranges::copy(trial->attempts.back().allocation().gpus, std::back_inserter(ours));
  }
  for (const ListedGpu& listed : plan_.inventory.all_gpus.gpus) {
    const auto is_it = [&](const Gpu& gpu) { return gpu.is(listed.gpu); };
    if (listed.occupation.empty() || counts_.with_work.empty() || std::ranges::any_of(ours, is_it)) continue;
    if (std::ranges::none_of(plan_.inventory.capacity.gpus, is_it)) continue;
    print_warning(fmt::format("GPU {} is not clean: {}. To leave it out, set CUDA_VISIBLE_DEVICES.",
                              listed.gpu.name, listed.occupation));
  }
}

std::optional<std::string> RunSession::set_up() {
  process_.scheduler().hold_launches(true);
  std::vector<RunHook> done;  // scenarios mostly share one
  for (const Scenario* scenario : counts_.with_work) {
    if (scenario->setup.empty() || process_.scheduler().halt() != HaltReason::none) continue;
    RunHook hook = RunHook::of(scenario->setup, scenario->launch_spec, scenario->grid.constants);
    hook.variables.push_back({"ONWARD_RUN", plan_.run_folder});
    if (std::ranges::find(done, hook) != done.end()) continue;
    if (auto failure = run_setup(done.emplace_back(std::move(hook)), plan_.directory, process_)) {
      return failure;
    }
  }
  if (!done.empty()) code_.accept_files();
  process_.scheduler().hold_launches(false);
  return std::nullopt;
}

// The scheduler has the code checked before each launch. Queued trials start with no word from it.
void RunSession::watch_code() {
  Scheduler& scheduler = process_.scheduler();
  if (code_.is_asking() || scheduler.has_queued()) code_.check(os::now());
  if (code_.changed_file().empty() || scheduler.halt() != HaltReason::none) return;
  scheduler.halt_for_changed_files();
  progress_.say(
      printable(fmt::format("warning: {} has changed. It is in identity.files, so a trial that started now "
                            "would be filed under its old content.",
                            code_.changed_file())));
}

void RunSession::tell_of_halt() {
  const HaltReason halt = process_.scheduler().halt();
  if (std::exchange(told_halt_, halt) == halt || process_.scheduler().is_finished()) return;
  if (halt == HaltReason::cluster)
    progress_.say(printable_lines(process_.scheduler().node_health()->verdict()));
  if (halt != HaltReason::stop) {
    return progress_.say("Starting nothing more; waiting for the running trials. Ctrl-C ends them.");
  }
  Duration wait{};
  for (const Scenario* scenario : plan_.selection.scenarios) {
    if (scenario->launch_spec.checkpoints.expected)
      wait = std::max(wait, scenario->launch_spec.checkpoints.wait);
  }
  progress_.say(fmt::format(
      "{}: {}. {}", process_.stop_cause() == StopCause::deadline ? "The deadline has come" : "Stopping",
      wait > Duration() ? fmt::format("giving the running trials up to {} to save", format_span(wait))
                        : "ending the running trials",
      process_.stop_cause() == StopCause::ctrl_c ? "Ctrl-C again kills them."
                                                 : "The next run resumes them."));
}

ExitCode RunSession::exit_code() {
  const Scheduler& scheduler = process_.scheduler();
  if (scheduler.halt() == HaltReason::stop && scheduler.has_work_left()) {
    const bool by_ctrl_c =
        process_.stop_cause() == StopCause::ctrl_c || process_.stop_cause() == StopCause::second_ctrl_c;
    return by_ctrl_c ? ExitCode::interrupted : ExitCode::work_left;
  }
  const bool is_blocked =
      scheduler.halt() == HaltReason::cluster || scheduler.halt() == HaltReason::changed_files;
  if (scheduler.left_pending() > 0 || (is_blocked && scheduler.has_work_left())) {
    return ExitCode::cannot_go_on;
  }
  return score_.finished().count_if(is_failure) == 0 && !scheduler.has_work_left() ? ExitCode::ok
                                                                                   : ExitCode::trials_failed;
}

}  // namespace onward
