#include "analysis/repeat_command.h"
#include "analysis/run_view.h"
#include "cli/locate.h"
#include "cli/output.h"
#include "model/lineage.h"
#include "os/terminal.h"
#include "report/terminal/trial_text.h"

namespace onward {
namespace {

std::vector<Fields> checkpoints_of(const RunFolder& run, const Trial* trial) {
  std::vector<Fields> found;
  if (!trial) return found;
  for (const CheckpointPtr& save : trial->checkpoints) {
    found.push_back(
        {{"step", Value::integer(save->step)}, {"path", Value::text(run.layout().path_of(*save))}});
  }
  return found;
}

std::vector<Fields> stages_of(const State& state, const Trial* trial) {
  std::vector<Fields> stages;
  if (!trial) return stages;
  for (const Stage& stage : schedule_of(state, *trial)) {
    stages.push_back({{"from_step", Value::integer(stage.from_step)},
                      {"trial", Value::text(to_string(stage.trial->def.id))},
                      {"params", Value::map(unpack_params(stage.params))}});
  }
  return stages;
}

class ShowCommand final : public Subcommand {
 public:
  std::vector<Option> options() override {
    return {run_argument(run_), trial_argument(&trial_), format_.option()};
  }

  ExitCode run() override {
    const Format format = format_.get();
    const auto opened = open_run_of(run_, trial_, present_spec(run_));
    const RunView& view = *opened;
    Warnings warnings;
    const Row row = view.find(trial_, warnings);
    const Trial* trial = view.state().find(row.trial);
    const std::vector<Fields> history =
        trial ? history_of(view.run(), *trial, view.keys_for(row.scenario)) : std::vector<Fields>();
    const std::vector<Fields> checkpoints = checkpoints_of(view.run(), trial);
    const std::vector<Fields> schedule = stages_of(view.state(), trial);
    const std::string command = repeat_command(view.run(), row);

    if (format_.is_json()) {
      Fields fields = row.to_fields();
      fields.push_back({"history", Value::list_of_maps(history)});
      fields.push_back({"checkpoints", Value::list_of_maps(checkpoints)});
      fields.push_back({"schedule", Value::list_of_maps(schedule)});
      fields.push_back({"command", text_or_null(command)});
      print_json(Value::map(std::move(fields)));
    } else if (format == Format::table) {
      os::write_out(details_as_text(row, {history, checkpoints, schedule, command}, view.catalog()));
    } else {
      print_rows({row}, format, view.catalog());
    }
    print_warnings(warnings.lines());
    return ExitCode::ok;
  }

 private:
  std::string run_;
  std::string trial_;
  FormatFlag format_;
};

}  // namespace

CommandInfo show_command() {
  return {"show",
          "Print a trial, its attempts, and a command that repeats it",
          {"onward show bench.yaml 9f2c41d0"},
          std::make_unique<ShowCommand>()};
}

}  // namespace onward
