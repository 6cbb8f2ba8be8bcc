#include "cli/session.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "analysis/best_checkpoints.h"
#include "analysis/objective.h"
#include "base/unicode.h"
#include "cli/epilogue.h"
#include "coordinator/hooks.h"
#include "os/clock.h"
#include "os/limits.h"
#include "os/terminal.h"
#include "report/labels.h"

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

Policy policy_for(const Intent& intent, const Survey& survey, const SessionFlags& flags,
                  const SelectedJobs& jobs, const RunFolder& run, CodeWatch& code) {
  return {.parallel = intent.parallel,
          .limit = intent.selection.limit,
          .fail_fast = flags.fail_fast,
          .is_new_run = survey.done.total() == 0 && intent.reopened + intent.extended == 0,
          .halts_at_pause = flags.is_rehearsal,
          .capacity = intent.inventory.capacity,
          .fleet = intent.script ? std::optional(FleetLimits{intent.script->terms(), intent.max_jobs})
                                 : std::nullopt,
          .recipes = jobs.recipes(intent.directory),
          .spec = &intent.spec,
          .score = [&run, &intent](const Trial& trial) { return score_trial(run, intent.spec, trial); },
          .find_best_checkpoints = paced_search_for_best(run, intent.spec),
          .may_launch = [&code] { return code.check(os::now()); }};
}

Progress::Style style_for(const SessionFlags& flags) {
  if (flags.quiet) return Progress::Style::quiet;
  return !flags.detaches && LiveRegion::suits(os::Stream::err) ? Progress::Style::terminal
                                                               : Progress::Style::log;
}

}  // namespace

Session::Session(Intent& intent, RunFolder& run, const Survey& survey, const SessionFlags& flags)
    : intent_(intent),
      run_(run),
      survey_(survey),
      flags_(flags),
      started_(os::now()),
      jobs_(intent.selection, run.ledger()),
      score_(run.state(), survey),
      progress_(run, intent.spec, score_, style_for(flags)),
      news_(run, intent.spec),
      code_(run.ledger(), survey.with_work),
      life_(run, jobs_, policy_for(intent, survey, flags, jobs_, run, code_),
            {intent.inventory.machine.accelerator_model, intent.script ? &*intent.script : nullptr,
             [this](const Event& event) { note(event); },
             [this](const std::string& news) { tell_of_jobs(news); }}) {
  life_.set_deadline(flags.deadline);
  life_.coordinator().commit_now();
  is_counting_ = true;
}

void Session::note(const Event& event) {
  if (!is_counting_) return;
  score_.note(event);
  if (const auto* ended = std::get_if<Ended>(&event)) progress_.note(*ended);
  if (const auto* changed = std::get_if<GitChanged>(&event)) {
    life_.scheduler().withdraw_queued();
    progress_.say(printable(fmt::format("warning: the code has changed, and trials now start from commit {}.",
                                        changed->describe_commit())));
  }
  for (const std::string& line : news_.about(event)) progress_.say(printable(line));
  const NodeHealth* health = life_.scheduler().node_health();
  if (!health) return;
  const auto* gone = std::get_if<WorkerGone>(&event);
  if (gone && gone->ending.fate == Fate::failed_to_start) {
    tell_of_jobs("warning: a job did not start: " + gone->ending.words);
  }
  for (const auto& [node, fault] : health->excluded()) {
    if (told_nodes_.insert(node).second) {
      tell_of_jobs(fmt::format("warning: node {} is excluded until the next start: {}", node, fault));
    }
  }
}

void Session::close(ExitCode code) {
  if (const Strings left = life_.close(code); !left.empty()) tell_warning(describe_jobs_left(left));
}

void Session::tell_of_jobs(const std::string& news) {
  if (!flags_.quiet || news.starts_with("warning")) progress_.say(printable_lines(news));
}

ExitCode Session::run() {
  ExitCode code = ExitCode::cannot_go_on;
  try {
    code = run_trials();
  } catch (const std::exception& error) {
    progress_.pause();
    tell_error(os::describe_exception(error));
    if (life_.has_run_folder()) {
      tell("Finished work is safe. Run again to resume, and to adopt any trial that is still running.");
    }
    if (const auto* own = dynamic_cast<const Error*>(&error)) code = own->code();
  }
  const Spec& spec = intent_.spec;
  if (spec.on_finish.empty()) return code;
  RunHook hook = RunHook::of(spec.on_finish, spec.scenarios.front().recipe, spec.constants);
  hook.variables.push_back({"ONWARD_RUN", intent_.run_folder});
  hook.variables.push_back({"ONWARD_EXIT_CODE", std::to_string(static_cast<int>(code))});
  if (const auto failure = run_on_finish(hook, intent_.directory, life_.signals())) {
    tell_warning(fmt::format("'on_finish' failed: {}.", *failure));
  }
  return code;
}

ExitCode Session::run_trials() {
  if (!flags_.quiet) announce();
  for (const TrialId stray : score_.strays()) {
    tell_note(
        fmt::format("{} is still running, though it is no longer selected. It keeps its slot until it ends, "
                    "or is cancelled.",
                    trial_label(run_.state().find(stray)->def)));
  }
  for (const std::string& line : news_.at_the_start(intent_.selection)) tell(line);
  warn_of_occupied_gpus();
  if (const auto failure = set_up()) {
    close(ExitCode::trials_failed);
    tell_error(fmt::format("'setup' failed ({}), so no trial was started.", *failure));
    return ExitCode::trials_failed;
  }
  JobLimit job_limit(intent_.selection);
  life_.run_until([&] {
    if (job_limit.has_come(os::now()) && life_.scheduler().halt() != Halt::stop) {
      progress_.say("This Slurm job is near its time limit.");
      life_.scheduler().stop({});
    }
    watch_code();
    tell_of_halt();
    progress_.flush(os::now());
    return life_.coordinator().is_finished(os::now());
  });
  progress_.pause();
  const ExitCode code = exit_code();
  close(code);
  if (flags_.is_rehearsal) return code;
  attach_points(intent_.spec, run_.state());
  const Epilogue epilogue{intent_, run_, survey_, score_, life_.scheduler(), news_, code};
  epilogue.print_results(flags_.format, flags_.quiet);
  epilogue.print_summary(os::now() - started_);
  epilogue.advise();
  return code;
}

void Session::announce() const {
  const std::string& folder = run_.name();
  if (survey_.to_run == 0) {
    return tell(fmt::format("Nothing to run in {}.", folder));
  }
  std::string line = fmt::format("Running {}{} in {}", survey_.is_exact ? "" : "at most ",
                                 count_of(survey_.to_run, "trial"), folder);
  if (intent_.script) {
    line += fmt::format(", in up to {}", count_of(intent_.parallel, "Slurm job"));
  } else if (intent_.parallel > 1) {
    line += fmt::format(", {}{} at a time", intent_.spec.parallel ? "" : "as many as fit and at most ",
                        intent_.parallel);
  }
  if (survey_.done.total() > 0) {
    line += fmt::format("; {} finished before", with_commas(survey_.done.total()));
  }
  if (survey_.to_skip > 0) line += fmt::format("; {} skipped", with_commas(survey_.to_skip));
  if (!survey_.adopted.empty()) {
    line += fmt::format("; adopted {} still running", with_commas(survey_.adopted.size()));
  }
  tell(line + ".");
}

void Session::warn_of_occupied_gpus() const {
  std::vector<Gpu> ours;
  for (const Trial* trial : run_.state().running()) {
    std::ranges::copy(trial->attempts.back().grant().gpus, std::back_inserter(ours));
  }
  for (const ListedGpu& listed : intent_.inventory.all_gpus.gpus) {
    const auto is_it = [&](const Gpu& gpu) { return gpu.is(listed.gpu); };
    if (listed.occupation.empty() || survey_.with_work.empty() || std::ranges::any_of(ours, is_it)) continue;
    if (std::ranges::none_of(intent_.inventory.capacity.gpus, is_it)) continue;
    tell_warning(fmt::format("GPU {} is not clean: {}. To leave it out, set CUDA_VISIBLE_DEVICES.",
                             listed.gpu.name, listed.occupation));
  }
}

std::optional<std::string> Session::set_up() {
  life_.scheduler().hold_launches(true);
  std::vector<RunHook> done;  // scenarios mostly share one
  for (const Scenario* scenario : survey_.with_work) {
    if (scenario->setup.empty() || life_.scheduler().halt() != Halt::none) continue;
    RunHook hook = RunHook::of(scenario->setup, scenario->recipe, scenario->grid.constants);
    hook.variables.push_back({"ONWARD_RUN", intent_.run_folder});
    if (std::ranges::find(done, hook) != done.end()) continue;
    if (auto failure = run_setup(done.emplace_back(std::move(hook)), intent_.directory, life_)) {
      return failure;
    }
  }
  if (!done.empty()) code_.accept_files();
  life_.scheduler().hold_launches(false);
  return std::nullopt;
}

// The scheduler has the code checked before each launch. Queued trials start with no word from it.
void Session::watch_code() {
  Scheduler& scheduler = life_.scheduler();
  if (code_.is_asking() || scheduler.has_queued()) code_.check(os::now());
  if (code_.changed_file().empty() || scheduler.halt() != Halt::none) return;
  scheduler.halt_for_changed_files();
  progress_.say(
      printable(fmt::format("warning: {} has changed. It is in identity.files, so a trial that started now "
                            "would be filed under its old content.",
                            code_.changed_file())));
}

void Session::tell_of_halt() {
  const Halt halt = life_.scheduler().halt();
  if (std::exchange(told_halt_, halt) == halt || life_.scheduler().is_finished()) return;
  if (halt == Halt::cluster) progress_.say(printable_lines(life_.scheduler().node_health()->verdict()));
  if (halt != Halt::stop) {
    return progress_.say("Starting nothing more; waiting for the running trials. Ctrl-C ends them.");
  }
  Duration wait{};
  for (const Scenario* scenario : intent_.selection.scenarios) {
    if (scenario->recipe.checkpoints.expected) wait = std::max(wait, scenario->recipe.checkpoints.wait);
  }
  progress_.say(fmt::format(
      "{}: {}. {}", life_.stop_cause() == StopCause::deadline ? "The deadline has come" : "Stopping",
      wait > Duration() ? fmt::format("giving the running trials up to {} to save", format_span(wait))
                        : "ending the running trials",
      life_.stop_cause() == StopCause::ctrl_c ? "Ctrl-C again kills them." : "The next run resumes them."));
}

ExitCode Session::exit_code() {
  const Scheduler& scheduler = life_.scheduler();
  if (scheduler.halt() == Halt::stop && scheduler.has_work_left()) {
    const bool by_ctrl_c =
        life_.stop_cause() == StopCause::ctrl_c || life_.stop_cause() == StopCause::second_ctrl_c;
    return by_ctrl_c ? ExitCode::interrupted : ExitCode::work_left;
  }
  const bool is_blocked = scheduler.halt() == Halt::cluster || scheduler.halt() == Halt::changed_files;
  if (scheduler.stranded() > 0 || (is_blocked && scheduler.has_work_left())) {
    return ExitCode::cannot_go_on;
  }
  return score_.finished().count_if(is_failure) == 0 && !scheduler.has_work_left() ? ExitCode::ok
                                                                                   : ExitCode::trials_failed;
}

}  // namespace onward
