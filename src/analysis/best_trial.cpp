#include "analysis/best_trial.h"

#include "analysis/groups.h"
#include "spec/identity.h"
#include "tuning/study.h"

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

std::deque<RunView> open_all(const Strings& run_folders, const std::optional<SpecSource>& edited_spec) {
  std::deque<RunView> views;
  for (const std::string& folder : run_folders) views.emplace_back(folder, edited_spec);
  return views;
}

// Sets the row and the checkpoint of the first of its cells. Returns the run that has them, or null.
const RunView* find_row_and_checkpoint(BestTrial& best, const Dataset& data,
                                       const std::deque<RunView>& views) {
  const Row& row = data.rows[best.cells.front().rows.front()];
  const std::string& metric = best.objective.metric;
  best.row = &row;
  for (const RunView& view : views) {
    const Trial* trial = view.state().find(row.trial);
    if (!trial) continue;
    best.checkpoint = checkpoint_with_value(view.run(), *trial, view.keys_for(row.scenario), metric,
                                            trial_value(row, metric));
    const Scenario* scenario = view.spec() ? view.spec()->find_scenario(row.scenario) : nullptr;
    best.is_lower_bound = scenario && scenario->grid.bisects() && undrawn_cells(*scenario, view.state()) > 0;
    return &view;
  }
  return nullptr;
}

bool has_work_left(const Dataset& data, const std::deque<RunView>& views) {
  return !std::ranges::all_of(data.rows, is_finished, &Row::status) ||
         std::ranges::any_of(views, [](const RunView& view) { return view.undrawn() > 0; });
}

// Returns the objective and the cells of the overall ranking, and throws if it has none.
BestTrial rank_all(Leaderboard& leaderboard, const Dataset& data) {
  leaderboard.add_all(data.rows);
  const Ranking* overall = leaderboard.overall();
  if (!overall) {
    throw bad_input(
        "there is nothing to rank by. Add an 'objective' to the spec, or give --metric NAME:min or "
        "NAME:max.");
  }
  BestTrial best{overall->objective(), overall->best_cells()};
  best.other_objectives = overall->other_objectives();
  if (best.cells.empty() &&
      std::ranges::any_of(data.rows, [](const Row& row) { return row.feasible == false; })) {
    throw Error(ExitCode::trials_failed, "no cell keeps the constraints in all of its repeats.");
  }
  if (best.cells.empty()) {
    throw Error(ExitCode::trials_failed,
                fmt::format("no trial has ended ok with a finite '{}'.", best.objective.metric));
  }
  return best;
}

}  // namespace

BestTrial find_best_trial(const Dataset& data, const std::optional<Objective>& chosen,
                          const Strings& run_folders, const std::optional<SpecSource>& edited_spec) {
  Leaderboard leaderboard(data.catalog, chosen);
  BestTrial best = rank_all(leaderboard, data);
  const std::deque<RunView> views = open_all(run_folders, edited_spec);
  if (const RunView* view = find_row_and_checkpoint(best, data, views)) {
    best.limiting_overrides = limiting_overrides_of(*view);
  }
  best.is_provisional = has_work_left(data, views);
  best.other_winners = leaderboard.winners_except(best.row->scenario);
  return best;
}

std::vector<Objective> other_objectives_of(const Dataset& data) {
  const auto has_others = [](const MetricCatalog::ScenarioObjective& entry) { return !entry.others.empty(); };
  if (std::ranges::none_of(data.catalog.scenario_objectives(), has_others)) return {};
  Leaderboard leaderboard(data.catalog);
  leaderboard.add_all(data.rows);
  return leaderboard.overall()->other_objectives();
}

Fields combination_of(const Row& row, const Strings& per) {
  Fields values;
  for (const std::string& name : per) values.push_back({name, row.lookup(name)});
  return values;
}

std::vector<BestTrial> list_best_trials(const Dataset& data, const std::optional<Objective>& chosen,
                                        const Strings& run_folders,
                                        const std::optional<SpecSource>& edited_spec, const BestList& list) {
  Leaderboard leaderboard(data.catalog, chosen);
  BestTrial all = rank_all(leaderboard, data);
  std::unordered_map<uint64_t, size_t> positions;
  const auto position_of = [&](const Row& row) {
    return positions.emplace(params_hash(combination_of(row, list.per)), positions.size()).first->second;
  };
  std::ranges::for_each(data.rows, position_of);
  // Each combination is ranked by itself, since it has a front and finalists of its own.
  std::vector<Ranking> rankings(positions.size(), Ranking(all.objective, data.catalog, all.other_objectives));
  std::set<std::string> scenarios;
  for (const RankedCell& cell : all.cells) scenarios.insert(data.rows[cell.rows.front()].scenario);
  for (size_t i = 0; i < data.rows.size(); ++i) {
    if (scenarios.contains(data.rows[i].scenario)) rankings[position_of(data.rows[i])].add(data.rows[i], i);
  }

  const std::deque<RunView> views = open_all(run_folders, edited_spec);
  const bool is_provisional = has_work_left(data, views);
  std::vector<BestTrial> listed;
  for (const Ranking& ranking : rankings) {
    const std::vector<RankedCell> cells = ranking.best_cells();
    const size_t on_front = std::ranges::count(cells, true, &RankedCell::is_on_front);
    for (size_t rank = 0; rank < std::min(list.top.value_or(std::max<size_t>(on_front, 1)), cells.size());
         ++rank) {
      listed.push_back({.objective = all.objective,
                        .cells = rank == 0 && on_front == 0 ? cells : std::vector{cells[rank]},
                        .other_objectives = all.other_objectives,
                        .is_provisional = is_provisional});
      find_row_and_checkpoint(listed.back(), data, views);
    }
  }
  return listed;
}

}  // namespace onward
