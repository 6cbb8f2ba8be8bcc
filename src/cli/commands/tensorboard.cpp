#include "base/shell_quote.h"
#include "cli/locate.h"
#include "cli/output.h"
#include "report/tensorboard/exporter.h"

namespace onward {
namespace {

class TensorboardCommand final : public Subcommand {
 public:
  std::vector<Option> options() override {
    return {run_argument(run_),
            {"--out", "DIR", "Where to write (default: tensorboard in the run folder)", &out_},
            {"-f,--follow", "", "Keep the files up to date until the run ends", &follow_}};
  }

  ExitCode run() override {
    const Strings folders = locate_runs(run_);
    const std::string out = out_.value_or(os::short_path(RunLayout(folders.front()).tensorboard_dir()));
    TensorboardExporter exporter(folders, present_spec(run_), out);
    exporter.export_once();
    print_message(fmt::format("Wrote {} to {}. To view them: tensorboard --logdir {}",
                              count_of(exporter.trials_written(), "trial"), out, shell_quote(out)));
    if (follow_) exporter.follow();
    return ExitCode::ok;
  }

 private:
  std::string run_;
  std::optional<std::string> out_;
  bool follow_ = false;
};

}  // namespace

CommandInfo tensorboard_command() {
  return {"tensorboard",
          "Write event files for TensorBoard, with every restart marked",
          {"onward tensorboard train.yaml --out tb --follow"},
          std::make_unique<TensorboardCommand>()};
}

}  // namespace onward
