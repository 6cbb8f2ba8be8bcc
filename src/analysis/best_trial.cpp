#include "analysis/best_trial.h"

#include "analysis/groups.h"

namespace onward {
namespace {

Strings limiting_overrides_of(const RunView& view) {
  const Strings& overrides = view.spec()->source.overrides;
  bool leaves_out_results = false;
  if (!overrides.empty()) {
    view.for_each(true, [&](TrialRef ref) {
      leaves_out_results = leaves_out_results || (!ref.planned && ref.status() == Status::ok);
    });
  }
  return leaves_out_results ? overrides : Strings();
}

}  // namespace

BestTrial find_best_trial(const Dataset& data, const std::optional<Objective>& chosen,
                          const Strings& run_folders, const std::optional<SpecSource>& edited_spec) {
  Leaderboard leaderboard(data.catalog, chosen);
  leaderboard.add_all(data.rows);
  const Ranking* overall = leaderboard.overall();
  if (!overall) {
    throw bad_input(
        "there is nothing to rank by. Add an 'objective' to the spec, or give --metric NAME:min or "
        "NAME:max.");
  }
  BestTrial best{overall->objective(), overall->best_cells()};
  const std::string& metric = best.objective.metric;
  if (best.cells.empty()) {
    throw Error(ExitCode::trials_failed, fmt::format("no trial has ended ok with a finite '{}'.", metric));
  }
  const Row& row = data.rows[best.cells.front().rows.front()];
  best.row = &row;
  best.other_winners = leaderboard.winners_except(row.scenario);
  for (const std::string& folder : run_folders) {
    const RunView view(folder, edited_spec);
    const Trial* trial = view.state().find(row.trial);
    if (!trial) continue;
    best.checkpoint = checkpoint_with_value(view.run(), *trial, view.keys_for(row.scenario), metric,
                                            trial_value(row, metric));
    best.limiting_overrides = limiting_overrides_of(view);
    break;
  }
  return best;
}

}  // namespace onward
