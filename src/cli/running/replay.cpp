#include "cli/running/replay.h"

#include "analysis/dataset.h"
#include "base/path.h"
#include "cli/running/isolated_run.h"
#include "report/labels.h"
#include "spec/function.h"

namespace onward {
namespace {

// Returns flags for the spec that the trial last ran with, cut down to the member that trained the first
// stage.
RunFlags replay_flags(const RunFolder& run, const Trial& trial, const Stage& first) {
  const State& state = run.state();
  const Start& start = state.starts()[trial.latest()->start];
  RunFlags flags;
  flags.recorded = {state.specs()[start.spec], start.record.directory,
                    start.record.snapshot > 0 ? run.layout().snapshot_dir(start.record.snapshot) : "",
                    start.record.snapshot_of};
  if (const std::string& header = flags.recorded->source.function; !header.empty()) {
    flags.function = run.layout().function_file(function_id(header));
  }
  const Fields params = unpack_params(first.params);
  flags.overrides = {".search=null",
                     ".matrix=null",
                     ".table=null",
                     ".ranges=null",
                     ".exclude=null",
                     ".skip_if=null",
                     ".include=[" + to_json(params) + "]"};
  if (params.empty()) flags.overrides.pop_back();
  if (!find_field(params, "repeat")) flags.where = fmt::format("repeat = {}", first.trial->def.repeat);
  if (!trial.def.scenario.empty()) flags.scenarios = {trial.def.scenario};
  return flags;
}

}  // namespace

Replay replay_schedule(const RunView& view, TrialId id,
                       const std::function<void(std::string_view)>& on_progress) {
  const Trial* trial = view.state().find(id);
  const std::vector<Stage> schedule = trial ? schedule_of(view.state(), *trial) : std::vector<Stage>();
  if (schedule.empty()) throw bad_input("trial {} has not run, so it has no schedule.", short_id(id));

  const std::string& root = view.run().layout().root();
  const std::string name = fmt::format("{}.replay-{}", file_name_of(root), short_id(id));
  const std::string folder = join_path(parent_of(root), name);
  IsolatedRun isolated(replay_flags(view.run(), *trial, schedule.front()), parent_of(root));
  remove_run(folder);
  on_progress(fmt::format("Training {} from step 0, in {}.", count_of(schedule.size(), "stage"),
                          os::short_path(folder)));
  const IsolatedRun::Result result = isolated.follow(name, schedule);

  Dataset data = Dataset::read({{folder, true}}, {});
  std::erase_if(data.rows, [](const Row& row) { return row.attempts == 0; });
  return {std::move(data.rows.front()), std::move(data.catalog), result.status == Status::ok};
}

}  // namespace onward
