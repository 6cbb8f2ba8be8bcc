#include "cli/session.h"

#include <utility>

#include "analysis/trial_rows.h"
#include "coordinator/hooks.h"
#include "os/clock.h"
#include "os/environment.h"
#include "os/terminal.h"
#include "report/failure_list.h"
#include "report/results_table.h"

namespace onward {
namespace {

Policy policy_for(const Intent& intent, const Survey& survey, const SessionFlags& flags,
                  const SelectedJobs& jobs) {
  return {.parallel = intent.parallel,
          .limit = intent.selection.limit,
          .fail_fast = flags.fail_fast,
          .is_new_run = survey.done.total() == 0 && intent.reopened == 0,
          .recipes = jobs.recipes(intent.directory)};
}

Progress::Style style_for(const SessionFlags& flags) {
  if (flags.quiet) return Progress::Style::quiet;
  const bool on_terminal =
      !flags.detaches && os::is_terminal(os::Stream::err) && os::variable("TERM") != "dumb";
  return on_terminal ? Progress::Style::terminal : Progress::Style::log;
}

}  // namespace

Session::Session(const Intent& intent, RunFolder& run, const Survey& survey, const SessionFlags& flags)
    : intent_(intent),
      run_(run),
      survey_(survey),
      flags_(flags),
      started_(os::now()),
      jobs_(intent.selection),
      progress_(run.state(), survey, style_for(flags)),
      life_(run, jobs_, policy_for(intent, survey, flags, jobs_), intent.machine.accelerator_model,
            [this](const Event& event) { progress_.note(event); }) {
  life_.set_deadline(flags.deadline);
  life_.coordinator().commit_now();
  progress_.start_counting();
}

ExitCode Session::run() {
  ExitCode code = ExitCode::cannot_go_on;
  try {
    code = run_trials();
  } catch (const Error& error) {
    progress_.pause();
    tell_error(error.what());
    tell("Finished work is safe, and running trials carry on. Run the same command again to resume.");
    code = error.code();
  }
  if (const auto failure =
          run_on_finish(intent_.spec, {intent_.directory, intent_.run_folder}, code, life_.signals())) {
    tell_warning(fmt::format("'on_finish' failed: {}.", *failure));
  }
  return code;
}

ExitCode Session::run_trials() {
  if (!flags_.quiet) announce();
  if (const auto failure = set_up()) {
    life_.coordinator().close(os::time_of_day(), ExitCode::trials_failed);
    tell_error(fmt::format("'setup' failed ({}), so no trial was started.", *failure));
    return ExitCode::trials_failed;
  }
  progress_.begin(os::now());
  life_.run_until([this] {
    tell_of_halt();
    progress_.flush(os::now());
    return life_.coordinator().is_finished(os::now());
  });
  progress_.pause();
  const ExitCode code = exit_code();
  life_.coordinator().close(os::time_of_day(), code);
  print_results();
  print_summary(code);
  return code;
}

void Session::announce() const {
  const std::string folder = os::short_path(intent_.run_folder);
  if (survey_.to_run == 0) return tell(fmt::format("Nothing to run in {}.", folder));
  std::string line = fmt::format("Running {}{} in {}", survey_.is_exact ? "" : "at most ",
                                 count_of(survey_.to_run, "trial"), folder);
  if (intent_.parallel > 1) line += fmt::format(", {} at a time", intent_.parallel);
  if (survey_.done.total() > 0)
    line += fmt::format("; {} finished before", with_commas(survey_.done.total()));
  if (const uint64_t adopted = run_.state().running().size())
    line += fmt::format("; adopted {} still running", with_commas(adopted));
  tell(line + ".");
}

std::optional<std::string> Session::set_up() {
  life_.coordinator().hold_launches(true);
  std::vector<Strings> done;  // scenarios mostly share one
  for (const Scenario* scenario : survey_.with_work) {
    if (scenario->setup.empty() || life_.scheduler().halt() != Halt::none) continue;
    Strings argv = Command(scenario->setup).argv([&](const std::string& name) {
      return *find_field(scenario->grid.constants, name);
    });
    if (std::ranges::find(done, argv) != done.end()) continue;
    done.push_back(std::move(argv));
    if (auto failure = run_setup(*scenario, {intent_.directory, intent_.run_folder}, life_)) return failure;
  }
  life_.coordinator().hold_launches(false);
  return std::nullopt;
}

void Session::tell_of_halt() {
  const Halt halt = life_.scheduler().halt();
  if (std::exchange(told_halt_, halt) == halt || life_.scheduler().is_finished()) return;
  if (halt != Halt::stop)
    return progress_.say("Starting nothing more; waiting for the running trials. Ctrl-C ends them.");
  progress_.say(fmt::format("{}: ending the running trials. {}",
                            life_.stop_cause() == StopCause::deadline ? "The deadline has come" : "Stopping",
                            life_.stop_cause() == StopCause::ctrl_c ? "Ctrl-C again kills them."
                                                                    : "They will run again on resume."));
}

ExitCode Session::exit_code() {
  const Scheduler& scheduler = life_.scheduler();
  if (scheduler.halt() == Halt::stop && scheduler.has_work_left()) {
    const bool by_ctrl_c =
        life_.stop_cause() == StopCause::ctrl_c || life_.stop_cause() == StopCause::second_ctrl_c;
    return by_ctrl_c ? ExitCode::interrupted : ExitCode::work_left;
  }
  return scheduler.backlog().failures().empty() && !scheduler.has_work_left() ? ExitCode::ok
                                                                              : ExitCode::trials_failed;
}

void Session::print_results() {
  constexpr size_t kMostRowsInTable = 60;
  if (flags_.format == Format::table && life_.scheduler().halt() == Halt::failure_streak &&
      life_.scheduler().has_work_left())
    return;
  std::vector<Row> rows;
  Warnings warnings;
  bool has_more = false;
  intent_.selection.for_each(TrialCursor::Order::spec, [&](const PlannedTrial& planned) {
    const Trial* trial = run_.state().find(planned.id);
    const bool fits = flags_.format != Format::table || rows.size() < kMostRowsInTable;
    has_more = has_more || !fits;
    // Rows that are not shown are still read for their warnings, as far as this start has come.
    if (fits) {
      rows.push_back(row_of(run_, {&planned, trial}, warnings));
    } else if (trial && trial->latest() && trial->latest()->facts.metrics_bytes > 0) {
      row_of(run_, {&planned, trial}, warnings);
    }
    return fits || trial != nullptr;
  });
  print_rows(rows, flags_.format);
  if (has_more)
    tell(
        fmt::format("... and more rows: onward results {}", shell_quote(os::short_path(intent_.run_folder))));
  tell_warnings(warnings);
}

void Session::print_summary(ExitCode code) {
  const Scheduler& scheduler = life_.scheduler();
  const Backlog& backlog = scheduler.backlog();
  // The backlog has counted only as far as it read; the survey knows what lies beyond.
  StatusCounts counts =
      backlog.has_more() || survey_.beyond_limit > 0 ? progress_.counts() : backlog.outcomes();
  const uint64_t total = survey_.done.total() + survey_.to_skip + survey_.to_run + survey_.beyond_limit;
  if (survey_.is_exact && total > counts.total()) counts[Status::pending] = total - counts.total();
  if (counts.total() == 0 && code == ExitCode::ok)
    return tell_warning("no trial is selected, so nothing ran.");

  const bool streak = scheduler.halt() == Halt::failure_streak && scheduler.has_work_left();
  if (streak)
    tell_error(fmt::format("the first {} trials all failed alike within seconds, so the run has stopped.",
                           FailureStreak::kLength));
  os::write_err(describe_failures(run_, backlog.failures()));
  tell(fmt::format("{} ({}).", counts.total() > 0 ? describe_counts(counts) : "Nothing finished",
                   format_measured(to_seconds(os::now() - started_))));
  if (streak) return tell("After a fix, run again with --retry failed. To go on regardless, just run again.");
  if (scheduler.halt() == Halt::fail_fast && scheduler.has_work_left())
    tell("Stopped by --fail-fast. Run again to go on with the rest.");
  if (scheduler.halt() == Halt::stop && scheduler.has_work_left())
    return tell("Stopped with work left. Run the same command again to resume.");
  if (survey_.beyond_limit > 0 && !scheduler.has_work_left())
    tell("Reached --limit. Run again to go on with the rest.");
  Strings retryable;
  counts.for_each_present([&](Status status, uint64_t /*count*/) {
    if (is_failure(status)) retryable.emplace_back(name_of(status));
  });
  if (!retryable.empty())
    tell(fmt::format("To run what ended badly again, add --retry {}.", join(retryable, ",")));
  if (code == ExitCode::ok && counts[Status::ok] == 0) tell_warning("no trial ended ok.");
}

}  // namespace onward
