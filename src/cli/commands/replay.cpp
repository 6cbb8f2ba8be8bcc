#include "cli/running/replay.h"

#include "analysis/groups.h"
#include "cli/locate.h"
#include "cli/output.h"

namespace onward {
namespace {

class ReplayCommand final : public Subcommand {
 public:
  std::vector<Option> options() override {
    return {run_argument(run_), trial_argument(&trial_), format_.option()};
  }

  ExitCode run() override {
    const Format format = format_.get();
    const auto view = open_run_of(run_, trial_);
    Warnings ignored;
    const Row original = view->find(trial_, ignored);
    const Replay replay = replay_schedule(*view, original.trial, print_message);

    is_json(format) ? print_json(Value::map(replay.row.to_fields()))
                    : print_rows({replay.row}, format, replay.catalog);
    if (const auto& objective = view->keys_for(original.scenario).objective) {
      print_message(fmt::format("{} is {} here, and was {}.", objective->metric,
                                trial_value(replay.row, objective->metric),
                                trial_value(original, objective->metric)));
    }
    return replay.succeeded ? ExitCode::ok : ExitCode::trials_failed;
  }

 private:
  std::string run_;
  std::string trial_;
  FormatFlag format_;
};

}  // namespace

CommandInfo replay_command() {
  return {"replay",
          "Train a PBT member's schedule of parameters again, from scratch",
          {"onward replay pbt.yaml 9f2c41d0"},
          std::make_unique<ReplayCommand>()};
}

}  // namespace onward
