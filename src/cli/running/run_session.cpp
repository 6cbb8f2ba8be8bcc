#include "cli/running/run_session.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "analysis/best_checkpoints.h"
#include "base/unicode.h"
#include "cli/running/revision_builds.h"
#include "cli/running/run_summary_printer.h"
#include "os/clock.h"
#include "os/limits.h"
#include "os/terminal.h"
#include "report/labels.h"
#include "run/run_hooks.h"
#include "run/scheduler_config.h"
#include "spec/revision_keys.h"

namespace onward {
namespace {

// The search for a trial's best checkpoints reads its raw files, which grow. For running trials it may
// therefore take only a twentieth of the time.
Retention::FindBest paced(Retention::FindBest find_best) {
  return [find_best = std::move(find_best),
          next = Instant()](const Trial& trial) mutable -> std::optional<Strings> {
    const Instant start = os::now();
    if (start < next && trial.is_assigned()) return std::nullopt;
    std::optional<Strings> paths = find_best(trial);
    next = start + 20 * (os::now() - start);
    return paths;
  };
}

Progress::Style style_for(const SessionFlags& flags) {
  if (flags.quiet) return Progress::Style::quiet;
  if (flags.writes_records) return Progress::Style::notable;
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
      jobs_(plan.selection, run.recorder(), SlowSamplers::in_background),
      outcomes_(run.state(), counts),
      progress_(run, plan.spec, outcomes_, style_for(flags)),
      tuning_messages_(run, plan.spec),
      code_(run.recorder(), run.layout(), counts.with_work),
      process_(run, jobs_, scheduler_config(),
               {plan.spec.backend, plan.backend.get(), [this](const Event& event) { on_event(event); },
                [this](const std::string& message) { print_job_message(message); }}) {
  process_.set_deadline(flags.deadline);
  // The run is owned by now, and the journal does not yet name the copy or the diff.
  plan.save_code();
  process_.coordinator().commit_now();
  is_counting_ = true;
  if (flags.writes_records) records_.emplace(run, plan.spec, outcomes_);
}

SchedulerConfig RunSession::scheduler_config() {
  SchedulerConfig config = scheduler_config_for(plan_, run_, counts_, jobs_);
  config.fail_fast = flags_.fail_fast;
  config.halts_at_pause = flags_.is_isolated;
  config.find_best_checkpoints = paced(std::move(config.find_best_checkpoints));
  config.may_launch = [this] { return code_.check(os::now()); };
  return config;
}

void RunSession::on_event(const Event& event) {
  if (!is_counting_) return;
  outcomes_.on_event(event);
  if (const auto* ended = std::get_if<Ended>(&event)) {
    progress_.on_end(*ended);
    if (records_) records_->on_end(*ended);
    code_.on_end(ended->trial);
  }
  if (const auto* changed = std::get_if<GitChanged>(&event)) {
    process_.scheduler().withdraw_queued();
    if (std::exchange(reported_commit_, changed->describe_commit()) != changed->describe_commit()) {
      progress_.print(printable(
          fmt::format("warning: the code has changed, and trials now start from commit {}. Those that began "
                      "earlier stay filed under the old one, although they may have read the new code.",
                      changed->describe_commit())));
    }
  }
  for (const std::string& line : tuning_messages_.about(event)) progress_.print(printable(line));
  for (const std::string& warning : process_.placer().take_warnings()) {
    print_job_message("warning: " + warning);
  }
}

void RunSession::close(ExitCode code) {
  if (const auto left_behind = process_.close(code)) print_warning(*left_behind);
}

void RunSession::print_job_message(const std::string& message) {
  if (!flags_.quiet || message.starts_with("warning")) progress_.print(printable_lines(message));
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
    } else if (const auto left_behind = process_.abandon()) {
      print_warning(*left_behind);
    }
    if (const auto* own = dynamic_cast<const Error*>(&error)) code = own->code();
  }
  const Spec& spec = plan_.spec;
  if (spec.on_finish.empty()) return code;
  RunHook hook = RunHook::of(spec.on_finish, spec.scenarios.front().launch_spec, spec.constants);
  hook.variables.push_back({"ONWARD_RUN", plan_.run_folder});
  hook.variables.push_back({"ONWARD_EXIT_CODE", std::to_string(static_cast<int>(code))});
  if (const auto failure = run_on_finish(hook, plan_.spec_directory(), process_.signals())) {
    print_warning(fmt::format("'on_finish' failed: {}.", *failure));
  }
  return code;
}

ExitCode RunSession::run_trials() {
  if (records_) {
    ProgressRecords::write_start(run_.layout());
    records_->flush(os::now());
  }
  if (!flags_.quiet) announce();
  for (const TrialId id : outcomes_.unselected()) {
    print_note(
        fmt::format("{} is still running, though it is no longer selected. It keeps its slot until it ends, "
                    "or is cancelled.",
                    trial_label(run_.state().find(id)->def)));
  }
  for (const std::string& line : tuning_messages_.at_start(plan_.selection)) print_message(line);
  warn_of_occupied_gpus();
  if (const auto failure = set_up()) {
    close(ExitCode::trials_failed);
    print_error(*failure + ", so no trial was started.");
    return ExitCode::trials_failed;
  }
  AllocationDeadline job_limit(plan_.selection);
  if (!job_limit.warning().empty()) print_warning(job_limit.warning());
  process_.run_until([&] {
    const auto reason = job_limit.take_reason_to_stop(os::now());
    if (reason && process_.scheduler().halt() != HaltReason::stop) {
      progress_.print(*reason);
      process_.scheduler().stop({});
    }
    watch_code();
    report_halt();
    progress_.flush(os::now());
    if (records_) records_->flush(os::now());
    return process_.coordinator().is_finished(os::now());
  });
  code_.check_at_end();
  process_.coordinator().commit_now();
  watch_code();
  progress_.pause();
  if (records_) records_->finish();
  const ExitCode code = exit_code();
  close(code);
  if (flags_.is_isolated) return code;
  attach_points(plan_.spec, run_.state());
  const RunSummaryPrinter printer{
      plan_, run_, counts_, outcomes_, process_.scheduler(), process_.placer(), tuning_messages_, code};
  records_ ? printer.print_result_warnings() : printer.print_results(flags_.format, flags_.quiet);
  printer.print_summary(os::now() - started_);
  printer.advise();
  return code;
}

void RunSession::announce() const {
  const std::string& folder = run_.name();
  if (counts_.to_run == 0) {
    return print_message(fmt::format("Nothing to run in {}.", folder));
  }
  const bool adds_repeats = plan_.selection.margin_of && counts_.is_exact && counts_.beyond_limit == 0;
  std::string line = fmt::format("Running {}{} in {}",
                                 adds_repeats       ? "at least "
                                 : counts_.is_exact ? ""
                                                    : "at most ",
                                 count_of(counts_.to_run, "trial"), folder);
  if (!plan_.backend->parallel_in_words.empty()) line += ", " + plan_.backend->parallel_in_words;
  if (counts_.done.total() > 0) {
    line += fmt::format("; {} finished before", with_commas(counts_.done.total()));
  }
  if (counts_.to_skip > 0) line += fmt::format("; {} skipped", with_commas(counts_.to_skip));
  if (!counts_.adopted.empty()) {
    line += fmt::format("; adopted {} still running", with_commas(counts_.adopted.size()));
  }
  print_message(line + ".");
  const auto resuming = std::ranges::count_if(counts_.checkpointed, [&](TrialId id) {
    return latest_on_disk(run_, *run_.state().find(id)) != nullptr;
  });
  if (resuming > 0) {
    print_message(fmt::format("{} will go on from a checkpoint.", count_of(resuming, "trial")));
  }
}

void RunSession::warn_of_occupied_gpus() const {
  std::vector<Gpu> ours;
  for (const Trial* trial : run_.state().running()) {
    std::ranges::copy(trial->attempts.back().allocation().gpus, std::back_inserter(ours));
  }
  for (const ListedGpu& listed : plan_.backend->inventory.all_gpus.gpus) {
    const auto is_it = [&](const Gpu& gpu) { return gpu.is(listed.gpu); };
    if (listed.occupation.empty() || counts_.with_work.empty() || std::ranges::any_of(ours, is_it)) continue;
    if (std::ranges::none_of(plan_.backend->inventory.capacity.gpus, is_it)) continue;
    print_warning(fmt::format("GPU {} is not clean: {}. To leave it out, set {}.", listed.gpu.name,
                              listed.occupation, selecting_variable(listed.gpu.vendor)));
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
      return fmt::format("'setup' failed ({})", *failure);
    }
  }
  const Spec& spec = plan_.spec;
  if (spec.revisions.empty() && !spec.build.command.empty() && !counts_.with_work.empty() &&
      process_.scheduler().halt() == HaltReason::none) {
    done.push_back(RunHook::of(spec.build.command, spec.build, build_constants(spec, plan_.directory)));
    if (auto failure = run_setup(done.back(), plan_.directory, process_)) {
      return fmt::format("'build' failed ({})", *failure);
    }
  }
  build_revisions(plan_, run_.state(), process_, flags_.quiet);
  for (const std::string& file : done.empty() ? Strings() : code_.accept_files()) {
    print_warning(fmt::format(
        "'setup' changed {}, which is in identity.files. Trials are filed under the content that it "
        "had before, so results of two versions may be pooled. List its sources there instead.",
        file));
  }
  process_.scheduler().hold_launches(false);
  return std::nullopt;
}

// The scheduler has the code checked before each launch. But queued trials start with no word from it, and a
// running trial may read an identity file at any time, such as after a long `before`.
void RunSession::watch_code() {
  Scheduler& scheduler = process_.scheduler();
  if (code_.is_asking() || scheduler.has_queued()) code_.check(os::now());
  if (run_.state().busy_workers() > 0) code_.check_files(os::now());
  if (code_.changed_file().empty() || std::exchange(has_reported_changed_file_, true)) return;
  if (scheduler.halt() == HaltReason::none) scheduler.halt_for_changed_files();
  progress_.print(printable(
      fmt::format("warning: {} has changed. It is in identity.{}, so a trial that started now "
                  "would be filed under its old content.",
                  code_.changed_file(), code_.changed_file() == CodeWatch::kWholeTree ? "git" : "files")));
  Strings ids;
  for (const TrialId id : code_.exposed_trials()) ids.push_back(fmt::format("'{}'", to_string(id)));
  if (ids.empty()) return;
  progress_.print(fmt::format(
      "warning: {} may have read the new content. If you put the file back, add --redo \"trial in ({})\".",
      count_of(ids.size(), "trial"), join(ids, ", ")));
}

void RunSession::report_halt() {
  const HaltReason halt = process_.scheduler().halt();
  if (std::exchange(reported_halt_, halt) == halt || process_.scheduler().is_finished()) return;
  if (halt == HaltReason::blocked) progress_.print(printable_lines(process_.placer().blocker()));
  if (halt == HaltReason::no_scores) progress_.print(printable(process_.scheduler().policy_blocker()));
  if (halt != HaltReason::stop) {
    return progress_.print("Starting nothing more; waiting for the running trials. Ctrl-C ends them.");
  }
  Duration wait{};
  for (const Scenario* scenario : plan_.selection.scenarios) {
    if (scenario->launch_spec.checkpoints.expected) {
      wait = std::max(wait, scenario->launch_spec.checkpoints.wait);
    }
  }
  progress_.print(fmt::format(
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
      scheduler.halt() == HaltReason::blocked || scheduler.halt() == HaltReason::changed_files;
  if (scheduler.left_pending() > 0 || (is_blocked && scheduler.has_work_left())) {
    return ExitCode::cannot_go_on;
  }
  const bool has_failures = outcomes_.finished().count_if(is_failure) > 0;
  if (scheduler.halt() == HaltReason::no_scores && !has_failures) return ExitCode::cannot_go_on;
  return !has_failures && !scheduler.has_work_left() ? ExitCode::ok : ExitCode::trials_failed;
}

}  // namespace onward
