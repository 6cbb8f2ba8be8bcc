#include <csignal>

#include "cli/running/edit_messages.h"
#include "cli/running/run_flags.h"
#include "cli/running/run_session.h"
#include "os/background_fork.h"
#include "os/clock.h"
#include "os/processes.h"
#include "store/ownership.h"

namespace onward {
namespace {

class RunCommand final : public Subcommand {
 public:
  std::vector<Option> options() override {
    std::vector<Option> options = run_flags_.options();
    options.insert(
        options.end(),
        {{"--fail-fast", "", "Start nothing more after a trial fails", &fail_fast_},
         {"--deadline", "DURATION", "Stop after this long (4h), leaving the rest to resume", &deadline_},
         {"--detach", "", "Go on in the background, logging to run.log in the run folder", &detach_},
         {"-y,--yes", "", "Do not ask before an edit outdates finished work", &yes_},
         {"-q,--quiet", "", "Show no progress", &quiet_},
         {"--progress", "", "Write the progress to stdout as JSON lines, in place of the results",
          &progress_},
         {"--die-with-parent", "", "Exit, as if killed, when the process that started this one does",
          &dies_with_parent_},
         format_.option()});
    return options;
  }
  Strings* trailing_words() override { return &run_flags_.command; }

  ExitCode run() override {
    const SessionFlags flags{fail_fast_, quiet_, detach_, false, deadline(), format_.get(), progress_};
    if (progress_ && flags.format != Format::table) {
      throw bad_input("--progress writes no results, so it takes no --format.");
    }
    if (dies_with_parent_ && detach_) throw bad_input("--die-with-parent and --detach exclude each other.");
    if (dies_with_parent_) os::die_with_parent(SIGKILL);
    os::BackgroundFork background;
    if (const auto code = detach_ ? background.fork_and_wait() : std::nullopt) {
      return static_cast<ExitCode>(*code);
    }

    RunPlan plan(read_run_inputs(run_flags_));
    RunFolder run(os::disk(), plan.run_folder);
    wait_until_free(run, print_owner_is_silent);
    apply_plan(plan, run);
    const SelectionCounts found = estimate_selection(plan.selection, run.state());
    for (const std::string& line : describe_edit(plan)) print_message(line);
    if (plan.edit.outdated + plan.edit.half_done > 0 && !yes_) confirm("Run them again?");

    plan.backend->prepare_host(found.with_work);
    RunSession session(plan, run, found, flags);
    if (detach_) {
      const std::string folder = run.layout().as_argument();
      print_message(
          fmt::format("Running in the background as pid {0}, logging to {1}.\nLook with 'onward status {2}', "
                      "or end it with 'onward stop {2}'.",
                      os::own_pid(), os::short_path(run.layout().detached_log()), folder));
      if (progress_) ProgressRecords::write_start(run.layout());
      background.complete(run.layout().detached_log());
    }
    return session.run();
  }

 private:
  Instant deadline() const {
    if (!deadline_) return kNever;
    const auto duration = parse_duration(*deadline_);
    if (!duration) {
      throw bad_input("--deadline takes a duration such as {}, not '{}'.", kDurationExamples, *deadline_);
    }
    return os::now() + *duration;
  }

  RunFlags run_flags_;
  bool fail_fast_ = false;
  std::optional<std::string> deadline_;
  bool detach_ = false;
  bool yes_ = false;
  bool quiet_ = false;
  bool progress_ = false;
  bool dies_with_parent_ = false;
  FormatFlag format_;
};

}  // namespace

CommandInfo run_command() {
  return {"run",
          "Start or resume a run",
          {"onward run bench.yaml -j4", "onward run bench.yaml --retry failed",
           "onward run -p size=1,2,4 --set repeat=5 -- ./bench {{size}}"},
          std::make_unique<RunCommand>()};
}

}  // namespace onward
