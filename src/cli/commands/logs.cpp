#include "analysis/log_reader.h"
#include "cli/locate.h"
#include "cli/output.h"
#include "os/terminal.h"

namespace onward {
namespace {

class LogsCommand final : public Subcommand {
 public:
  std::vector<Option> options() override {
    return {run_argument(run_),
            trial_argument(&trial_),
            {"--stderr", "", "Standard error, in place of standard output", &stderr_},
            {"--hooks", "", "The output of 'before' and 'after'", &hooks_},
            {"--service", "", "The output of its service, which other trials share", &service_},
            {"--attempt", "N", "Attempt N (default: the latest)", &attempt_},
            {"--rank", "R", "Rank R of a trial with several (default: 0)", &rank_},
            {"-f,--follow", "", "Keep printing until the trial ends", &follow_}};
  }

  ExitCode run() override {
    if (stderr_ && hooks_) throw bad_input("give --stderr or --hooks, not both.");
    if (service_ && (stderr_ || hooks_)) throw bad_input("--service goes with neither --stderr nor --hooks.");
    LogQuery query{.follow = follow_};
    if (stderr_) query.stream = LogQuery::Stream::err;
    if (hooks_) query.stream = LogQuery::Stream::hooks;
    if (service_) query.stream = LogQuery::Stream::service;
    if (attempt_) query.attempt = number_flag("--attempt", *attempt_, 1, UINT32_MAX);
    if (rank_) query.rank = number_flag("--rank", *rank_, 0, UINT32_MAX);
    bool is_mid_line = false;
    const auto write = [&](std::string_view bytes) {
      os::write_out(bytes);
      if (!bytes.empty()) is_mid_line = !bytes.ends_with('\n');
    };
    read_log(open_run_of(run_, trial_), trial_, query, {write, print_note, print_warning});
    // The shell's prompt would otherwise overwrite a progress bar. A pipe gets the exact bytes.
    if (is_mid_line && os::is_terminal(os::Stream::out)) os::write_out("\n");
    return ExitCode::ok;
  }

 private:
  std::string run_;
  std::string trial_;
  bool stderr_ = false;
  bool hooks_ = false;
  bool service_ = false;
  std::optional<std::string> attempt_;
  std::optional<std::string> rank_;
  bool follow_ = false;
};

}  // namespace

CommandInfo logs_command() {
  return {"logs",
          "Print a trial's saved output",
          {"onward logs bench.yaml 9f2c41d0 --stderr", "onward logs runs/bench 9f2c --follow"},
          std::make_unique<LogsCommand>()};
}

}  // namespace onward
