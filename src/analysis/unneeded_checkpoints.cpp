#include "analysis/unneeded_checkpoints.h"

#include "base/path.h"
#include "spec/identity.h"
#include "tuning/study.h"

namespace onward {
namespace {

// What lies in the checkpoint folders of a trial's ended attempts, but for what a trial can still resume
// from.
void add_unannounced(const RunFolder& run, const Trial& trial, std::set<std::string>& paths) {
  for (const Attempt& attempt : trial.attempts) {
    if (attempt.status == Status::running || attempt.status == Status::pending) continue;
    // A script that ends well may leave its final model there, unannounced.
    if (attempt.status == Status::ok) continue;
    const std::string folder = run.files_of(attempt).checkpoint_dir();
    const std::string relative = folder.substr(run.layout().root().size() + 1);
    paths.insert(relative);
    if (!run.state().needs_path(relative)) continue;
    for (const std::string& name : run.files().list(folder)) paths.insert(join_path(relative, name));
  }
}

// Every checkpoint that was ever committed, since a crash may have come between its discarding and its
// deletion.
void add_committed(RunFolder& run, std::set<std::string>& paths) {
  const auto add = [&](const Event& event) {
    if (const auto* saved = std::get_if<Saved>(&event)) paths.insert(saved->checkpoint.path);
  };
  JournalReader(run.files(), run.layout()).catch_up(add);
  std::ranges::for_each(run.recorder().unwritten(), add);
  // A trial that is running may be saving over one of them.
  for (const Trial* trial : run.state().running()) {
    const std::string folder =
        run.files_of(trial->attempts.back()).checkpoint_dir().substr(run.layout().root().size() + 1);
    std::erase_if(paths, [&](const std::string& path) { return is_under(path, folder); });
  }
}

}  // namespace

Keepers choose_keepers(const Spec& spec, const Dataset& data) {
  const auto cell_of = [](const Row& row) { return cell_hash(row.scenario, params_hash(row.params)); };
  std::map<std::pair<const Scenario*, uint64_t>, Ranking> rankings;  // by scenario and study
  std::set<uint64_t> cells;
  for (size_t i = 0; i < data.rows.size(); ++i) {
    const Row& row = data.rows[i];
    const Scenario* scenario = spec.find_scenario(row.scenario);
    const auto objective = scenario ? objective_of(*scenario) : std::nullopt;
    if (!objective) continue;
    // A population is one contest, whatever its members' parameters have become.
    const uint64_t study = scenario->pbt ? 0 : study_of(*scenario, row.params);
    rankings.try_emplace({scenario, study}, *objective, data.catalog).first->second.add(row, i);
    if (!is_finished(row.status) && !row.is_member) cells.insert(cell_of(row));
  }

  Keepers keepers;
  for (const auto& [contest, ranking] : rankings) {
    const std::vector<CellStanding> standings = ranking.standings();
    if (standings.empty()) continue;
    keepers.winners.push_back({data.rows[standings.front().rows.front()].trial, ranking.objective().metric});
    // A cell with repeats to come may yet fall behind the best that has none.
    for (const CellStanding& standing : standings) {
      for (const size_t i : standing.rows) keepers.trials.insert(data.rows[i].trial);
      if (standing.is_complete()) break;
    }
  }
  // `best` ranks all scenarios by the first one's aim, which may not be the winner's own.
  if (const auto objective = objective_of(spec)) {
    const std::vector<CellStanding> overall = rank_rows(data.rows, *objective, data.catalog);
    for (const size_t i : overall.empty() ? std::vector<size_t>() : overall.front().rows)
      keepers.trials.insert(data.rows[i].trial);
  }
  for (const Row& row : data.rows) {
    if (row.status == Status::ok && cells.contains(cell_of(row))) keepers.trials.insert(row.trial);
  }
  return keepers;
}

Strings discard_checkpoints(RunFolder& run, const std::set<TrialId>& keepers) {
  for (const Trial& trial : run.state().trials()) {
    while (is_finished(trial.status) && !keepers.contains(trial.def.id) && !trial.checkpoints.empty()) {
      run.recorder().record(Discarded{trial.def.id, trial.checkpoints.back()->path});
    }
  }
  std::set<std::string> paths;
  add_committed(run, paths);
  for (const Trial& trial : run.state().trials()) {
    if (!keepers.contains(trial.def.id)) add_unannounced(run, trial, paths);
  }
  std::erase_if(paths, [&](const std::string& path) {
    return run.state().needs_path(path) || !run.files().inspect(join_path(run.layout().root(), path));
  });
  // What lies inside another of them goes with that.
  Strings outermost;
  for (const std::string& path : paths) {
    std::string around = parent_of(path);
    while (contains(around, "/") && !paths.contains(around)) around = parent_of(around);
    if (!paths.contains(around)) outermost.push_back(path);
  }
  return outermost;
}

}  // namespace onward
