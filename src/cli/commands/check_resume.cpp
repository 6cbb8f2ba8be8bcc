#include "base/path.h"
#include "cli/locate.h"
#include "cli/output.h"
#include "cli/running/resume_check.h"
#include "os/terminal.h"
#include "report/terminal/resume_check_text.h"

namespace onward {
namespace {

class CheckResumeCommand final : public Subcommand {
 public:
  std::vector<Option> options() override {
    return {{"SPEC", "", "The spec of a script that saves checkpoints", &spec_},
            {"--at", "STEP", "Where to stop and resume (default: half way)", &at_},
            {"--metric", "NAME", "Compare only these (default: all but speed and memory)", &metrics_},
            {"--where", "EXPR", "Check the first trial for which EXPR holds", &flags_.where},
            {"--scenario", "NAME", "Check the first trial of this scenario", &flags_.scenarios},
            {"--set", "KEY=VALUE", "Override a key or a parameter, such as steps=50 for a short check",
             &flags_.overrides},
            format_.option()};
  }

  ExitCode run() override {
    if (format_.get() != Format::table && !format_.is_json()) {
      throw bad_input("check-resume prints a table, json or jsonl.");
    }
    flags_.spec = spec_;
    const std::string folder =
        default_run_folder(folder_of_spec(spec_), stem_of(spec_) + ".check-resume", {});
    const ResumeCheck check = check_resume(flags_, folder, at_, list_flag(metrics_), print_message);

    format_.is_json() ? print_json(resume_check_as_value(check)) : os::write_out(resume_check_as_text(check));
    if (metrics_.empty() && !check.comparison.left_out.empty()) {
      print_note(
          fmt::format("these measure speed or memory, and were left out: {}. --metric names what to compare.",
                      join(check.comparison.left_out, ", ")));
    }
    if (check.is_faithful()) return ExitCode::ok;
    print_message(fmt::format("The three runs are in {}.", os::short_path(folder)));
    return ExitCode::trials_failed;
  }

 private:
  std::string spec_;
  std::optional<std::string> at_;
  Strings metrics_;
  RunFlags flags_;
  FormatFlag format_;
};

}  // namespace

CommandInfo check_resume_command() {
  return {"check-resume",
          "Say whether resuming from a checkpoint changes a script's results",
          {"onward check-resume train.yaml --set steps=60 --at 30"},
          std::make_unique<CheckResumeCommand>()};
}

}  // namespace onward
