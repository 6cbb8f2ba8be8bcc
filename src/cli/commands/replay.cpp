#include "analysis/groups.h"
#include "base/path.h"
#include "cli/locate.h"
#include "cli/output.h"
#include "cli/running/isolated_run.h"
#include "report/labels.h"
#include "report/terminal/results_table.h"

namespace onward {
namespace {

class ReplayCommand final : public Subcommand {
 public:
  std::vector<Option> options() override {
    return {run_argument(run_), trial_argument(&trial_), format_.option()};
  }

  ExitCode run() override {
    const Format format = format_.get();
    const auto opened = open_run_of(run_, trial_);
    const RunView& view = *opened;
    Warnings ignored;
    const Row original = view.find(trial_, ignored);
    const Trial* trial = view.state().find(original.trial);
    std::vector<Stage> schedule = trial ? schedule_of(view.state(), *trial) : std::vector<Stage>();
    if (schedule.empty()) {
      throw bad_input("trial {} has not run, so it has no schedule.", short_id(original.trial));
    }

    const std::string& root = view.run().layout().root();
    const std::string name = fmt::format("{}.replay-{}", file_name_of(root), short_id(original.trial));
    const std::string folder = join_path(parent_of(root), name);
    IsolatedRun isolated(flags_for(view.state(), *trial, schedule.front()), parent_of(root));
    remove_run(folder);
    print_message(fmt::format("Training {} from step 0, in {}.", count_of(schedule.size(), "stage"),
                              os::short_path(folder)));
    const IsolatedRun::Result result = isolated.follow(name, schedule);

    Dataset data = Dataset::read({{folder, true}}, {});
    std::erase_if(data.rows, [](const Row& row) { return row.attempts == 0; });
    is_json(format) ? print_json(Value::map(data.rows.front().to_fields()))
                    : print_rows(data.rows, format, data.catalog);
    if (const auto& objective = view.keys_for(original.scenario).objective) {
      print_message(fmt::format("{} is {} here, and was {}.", objective->metric,
                                trial_value(data.rows.front(), objective->metric),
                                trial_value(original, objective->metric)));
    }
    return result.status == Status::ok ? ExitCode::ok : ExitCode::trials_failed;
  }

 private:
  // The spec that the trial last ran with, cut down to the member whose weights it began with.
  static RunFlags flags_for(const State& state, const Trial& trial, const Stage& first) {
    const Start& start = state.starts()[trial.latest()->start];
    RunFlags flags;
    flags.recorded = {state.specs()[start.spec], start.record.directory};
    const Fields params = unpack_params(first.params);
    flags.overrides = {"search=null",  "matrix=null",  "table=null",
                       "exclude=null", "skip_if=null", "include=[" + to_json(params) + "]"};
    if (params.empty()) flags.overrides.pop_back();
    if (!find_field(params, "repeat")) flags.where = fmt::format("repeat = {}", first.trial->def.repeat);
    if (!trial.def.scenario.empty()) flags.scenarios = {trial.def.scenario};
    return flags;
  }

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
