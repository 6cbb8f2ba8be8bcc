#include "analysis/run_view.h"
#include "cli/locate.h"
#include "cli/output.h"
#include "os/clock.h"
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
            {"--attempt", "N", "Attempt N (default: the latest)", &attempt_},
            {"--rank", "R", "Rank R of a gang (default: 0)", &rank_},
            {"-f,--follow", "", "Keep printing until the trial ends", &follow_}};
  }

  ExitCode run() override {
    if (stderr_ && hooks_) throw bad_input("give --stderr or --hooks, not both.");
    view_ = open_run_of(run_, trial_);
    if (follow_) look_again();
    Warnings ignored;
    id_ = view_->find(trial_, ignored).trial;
    if (launches() == 0 && !(follow_ && may_start())) {
      print_note(fmt::format("trial {} has not run, so it has no output.", to_string(id_)));
      return ExitCode::ok;
    }
    size_t number = attempt_ ? number_flag("--attempt", *attempt_, 1, std::max<size_t>(1, launches()))
                             : std::max<size_t>(1, launches());
    for (uint64_t printed = 0;;) {
      const bool is_over = number <= launches() && trial()->attempts[number - 1].status != Status::running;
      if (number <= launches()) printed = print_from(trial()->attempts[number - 1], printed);
      if (!follow_ || (is_over && attempt_)) break;
      if (is_over && number < launches()) {
        print_note(fmt::format("attempt {} follows.", ++number));
        printed = 0;
        continue;
      }
      if ((is_over || number > launches()) && !may_start()) break;
      look_again();
    }
    return ExitCode::ok;
  }

 private:
  const Trial* trial() const { return view_->state().find(id_); }
  size_t launches() const { return trial() ? trial()->launches() : 0; }
  bool may_start() const { return view_->live_owner() && !(trial() && is_finished(trial()->status)); }

  void look_again() {
    os::sleep_for(pause_);
    const Instant start = os::now();
    view_ = std::make_unique<RunView>(view_->run().layout().root(), true);
    pause_ = std::clamp<Duration>((os::now() - start) * 10, std::chrono::milliseconds(100),
                                  std::chrono::seconds(2));
  }

  uint64_t print_from(const Attempt& attempt, uint64_t offset) const {
    const uint32_t rank =
        rank_ ? number_flag("--rank", *rank_, 0, attempt.allocation().needs.world_size() - 1) : 0;
    const AttemptFiles files = view_->run().files_of(attempt).rank(hooks_ ? 0 : rank);
    const std::string path = hooks_    ? files.hooks_file()
                             : stderr_ ? files.stderr_file()
                                       : files.stdout_file();
    for (std::string block; !(block = os::disk().read(path, offset, kMiB).value_or("")).empty();
         offset += block.size()) {
      os::write_out(block);
    }

    if (rank > 0) return offset;
    const AttemptResult& result = attempt.result;
    const uint64_t written = hooks_ ? 0 : stderr_ ? result.stderr_bytes : result.stdout_bytes;
    if (offset < written) {
      print_warning(fmt::format("the trial wrote {}, but {} holds only {}.", count_of(written, "byte"),
                                os::short_path(path), with_commas(offset)));
    } else if (offset == 0 && !stderr_ && !hooks_ && result.stderr_bytes > 0) {
      print_note("it wrote nothing to standard output. Try --stderr.");
    } else if (offset == 0 && !hooks_ && !result.wall && os::disk().size(files.hooks_file())) {
      print_note("its command has not run, but its hooks wrote something. Try --hooks.");
    }
    return offset;
  }

  std::string run_;
  std::string trial_;
  bool stderr_ = false;
  bool hooks_ = false;
  std::optional<std::string> attempt_;
  std::optional<std::string> rank_;
  bool follow_ = false;

  std::unique_ptr<RunView> view_;
  TrialId id_{};
  Duration pause_{};
};

}  // namespace

CommandInfo logs_command() {
  return {"logs",
          "Print a trial's saved output",
          {"onward logs bench.yaml 9f2c41d0 --stderr", "onward logs runs/bench 9f2c --follow"},
          std::make_unique<LogsCommand>()};
}

}  // namespace onward
