#include "report/tensorboard/tensorboard.h"

#include "analysis/run_view.h"
#include "base/path.h"
#include "base/shell_quote.h"
#include "cli/locate.h"
#include "cli/output.h"
#include "os/clock.h"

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
    const auto spec = present_spec(run_);
    const std::string out = out_.value_or(os::short_path(RunLayout(folders.front()).tensorboard_dir()));
    if (os::disk().size(out) && !os::disk().is_folder(out)) {
      throw bad_input("--out takes a folder, and {} is a file.", out);
    }
    os::disk().make_folders(out);
    for (bool is_first = true;; is_first = false) {
      const Instant start = os::now();
      bool is_live = false;
      for (const std::string& folder : folders) {
        // Asked first, so that the last pass sees the end.
        if (follow_) is_live = RunView(folder, true).is_live() || is_live;
        export_run(RunView(folder, spec), out);
      }
      if (is_first) {
        print_message(fmt::format("Wrote {} to {}. Look with: tensorboard --logdir {}",
                                  count_of(written_.size(), "trial"), out, shell_quote(out)));
      }
      if (!is_live) return ExitCode::ok;
      os::sleep_for(std::max<Duration>(std::chrono::milliseconds(500), 10 * (os::now() - start)));
    }
  }

 private:
  void export_run(const RunView& view, const std::string& out) {
    view.for_each(false, [&](TrialRef ref) {
      if (!ref.trial || !ref.trial->latest()) return;
      const auto standing = std::pair(ref.trial->launches(), ref.status());
      if (std::exchange(written_[ref.id()], standing) == standing && ref.status() != Status::running) return;
      Warnings ignored;
      const MetricHistory history(view.run(), *ref.trial, ref.analysis_keys(), ignored);
      update_event_folder(join_path(out, to_string(ref.id())),
                          tensorboard_events(row_of(view.run(), ref, ignored), history));
    });
  }

  std::string run_;
  std::optional<std::string> out_;
  bool follow_ = false;
  std::map<TrialId, std::pair<size_t, Status>> written_;
};

}  // namespace

CommandInfo tensorboard_command() {
  return {"tensorboard",
          "Write event files for TensorBoard, with every restart marked",
          {"onward tensorboard train.yaml --out tb --follow"},
          std::make_unique<TensorboardCommand>()};
}

}  // namespace onward
