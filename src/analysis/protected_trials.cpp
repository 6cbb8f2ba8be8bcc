#include "analysis/protected_trials.h"

#include <algorithm>

#include "analysis/leaderboard.h"
#include "analysis/objective.h"
#include "analysis/run_view.h"
#include "base/path.h"
#include "base/suggest.h"
#include "os/parallel.h"
#include "spec/identity.h"
#include "spec/tables.h"
#include "tuning/study.h"

namespace onward {
namespace {

// The grid and the analysis keys under which trials are ranked.
struct SpecVersion {
  Spec spec;
  std::string label;  // see ProtectedTrials::Winner::version
  // Whether `best` or a plain `run` would use it now. Only then is an objective that matches nothing an
  // error, since an earlier mistake may have been corrected.
  bool is_current = false;
};

std::string describe_overrides(const Strings& overrides) {
  return overrides.empty() ? "" : " with --set " + join(overrides, " --set ");
}

// Lists the versions of a run's spec that find_protected_trials describes, each once.
class SpecVersions {
 public:
  SpecVersions(const State& state, const std::optional<std::string>& spec_path)
      : state_(state), last_(state.specs()[state.starts().back().spec]) {
    const auto file = spec_path ? std::optional(read_spec_file(*spec_path)) : std::nullopt;
    const bool file_differs = file && (file->text != last_.text || !last_.overrides.empty());
    if (file_differs) {
      // `best SPEC` ranks the cells that last ran by the analysis keys of the file.
      adopt_analysis_keys(versions_.emplace_back(SpecVersion{load_spec(last_), "", true}).spec, *file);
    }
    add(load_spec(last_),
        (file_differs ? " in the spec that last ran" : "") + describe_overrides(last_.overrides), true);
    const std::vector<const SpecSource*> recorded = latest_with_each_override_list();
    if (file) add_file(*file, SpecFolder(os::absolute_path(parent_of(*spec_path))), recorded);
    for (const SpecSource* source : recorded) {
      add(load_spec(*source), describe_overrides(source->overrides), false);
    }
    add_last_without_overrides();
    for (SpecVersion& version : versions_) attach_points(version.spec, state);
  }

  const std::deque<SpecVersion>& all() const { return versions_; }

 private:
  void add(Spec spec, std::string label, bool is_current) {
    const auto is_same = [&](const SpecSource& other) { return other.means_the_same_as(spec.source); };
    if (std::ranges::any_of(added_, is_same)) return;
    added_.push_back(spec.source);
    versions_.push_back({std::move(spec), std::move(label), is_current});
  }

  // Returns the recorded specs that have the same text as the last, and differ from each other in --set.
  std::vector<const SpecSource*> latest_with_each_override_list() const {
    std::vector<const SpecSource*> found;
    std::set<Strings> seen;
    for (auto source = state_.specs().rbegin(); source != state_.specs().rend(); ++source) {
      if (source->text == last_.text && seen.insert(source->overrides).second) found.push_back(&*source);
    }
    return found;
  }

  // The file may need some --set to load, or may no longer accept one, so it only has to load in one way.
  void add_file(SpecSource file, const SpecFolder& folder, const std::vector<const SpecSource*>& recorded) {
    std::set<Strings> override_lists{Strings()};
    for (const SpecSource* source : recorded) override_lists.insert(source->overrides);
    file.shard = last_.shard;
    Strings errors;
    for (const Strings& overrides : override_lists) {
      file.overrides = overrides;
      try {
        Spec spec = load_spec(file, &folder);
        keep_recorded_tables(spec, last_);
        spec.set_hardware(last_.hardware);
        add(std::move(spec), fmt::format(" in {} as it is now{}", file.name, describe_overrides(overrides)),
            overrides.empty());
      } catch (const Error& error) {
        errors.emplace_back(error.what());
      }
    }
    if (errors.size() < override_lists.size()) return;
    throw bad_input("{}\nNothing was deleted. To go by the spec that last ran, name the run folder.",
                    errors.front());
  }

  void add_last_without_overrides() {
    SpecSource plain = last_;
    plain.overrides.clear();
    try {
      add(load_spec(plain), " without --set", false);
    } catch (const Error&) {
      // A spec that needs its --set to load has no trials without it.
    }
  }

  const State& state_;
  const SpecSource& last_;
  std::vector<SpecSource> added_;
  std::deque<SpecVersion> versions_;
};

// Adds to a ProtectedTrials the trials that matter under one version of the spec.
class TrialProtector {
 public:
  TrialProtector(const RunFolder& run, const SpecVersion& version, ProtectedTrials& result)
      : run_(run), version_(version), catalog_(version.spec), result_(result) {}

  void protect() {
    Leaderboard leaderboard(catalog_);
    for (const Scenario* scenario : scenarios_with_trials(version_.spec, run_.state())) {
      const size_t first = rows_.size();
      read_rows(*scenario);
      const std::span<Row> rows = std::span(rows_).subspan(first);
      for (Row& row : rows) protect_if_not_final(*scenario, row);
      for (size_t i = first; i < rows_.size(); ++i) leaderboard.add(rows_[i], i);
      const auto objective = objective_of(*scenario);
      if (!objective || !check_objective(*scenario, objective->metric, rows)) continue;
      const auto is_known = [&](const Objective& other) {
        return check_objective(*scenario, other.metric, rows);
      };
      if (!std::ranges::all_of(scenario->analysis.other_objectives, is_known)) continue;
      protect_if_none_is_feasible(rows);
      protect_winners(*scenario, *objective, first);
      protect_unfinished_cells(rows);
    }
    // The overall winner may be from a scenario that has no objective of its own.
    if (const Ranking* overall = leaderboard.overall()) protect_best_cells(overall->best_cells());
  }

 private:
  const Trial* trial_of(const Row& row) const { return run_.state().find(row.trial); }

  void read_rows(const Scenario& scenario) {
    const size_t first = rows_.size();
    Warnings ignored_warnings;
    for_each_trial({&scenario}, version_.spec.source.shard, [&](const PlannedTrial& planned) {
      rows_.push_back(bare_row(run_, {&planned, run_.state().find(planned.id)}, ignored_warnings));
    });
    if (!objective_of(version_.spec)) return;
    os::in_parallel(rows_.size() - first, [&](size_t i) {
      Warnings ignored;
      add_metrics(run_, trial_of(rows_[first + i]), scenario.analysis, rows_[first + i], ignored);
    });
  }

  // The next `run` continues an `ok` trial from its checkpoint if `steps` has risen, and may judge a failed
  // one `ok` if the objective has changed. Such a trial counts as pending.
  void protect_if_not_final(const Scenario& scenario, Row& row) {
    if (!is_finished(row.status)) return;
    const bool will_continue =
        row.status == Status::ok && row.conditions.steps > 0 && row.conditions.steps < scenario.steps;
    const auto rescored =
        row.status == Status::ok ? std::nullopt : score_trial(run_, version_.spec, *trial_of(row));
    if (!will_continue && !(rescored && rescored->status == Status::ok)) return;
    result_.trials.insert(row.trial);
    row.status = Status::pending;
  }

  // Returns whether some trial has a number for `metric`. If none has, the name is probably misspelt, and the
  // winner is unknown. That is an error if a trial exited normally and has checkpoints to lose. If the trials
  // only crashed before they could report it, they are all kept.
  bool check_objective(const Scenario& scenario, const std::string& metric, std::span<const Row> rows) {
    const auto is_number = [](const Field& field) {
      return field.value.is(Value::Kind::number) || field.value.is(Value::Kind::boolean);
    };
    const auto has_metric = [&](const Row& row) {
      const auto field = std::ranges::find(row.metrics, metric, &Field::name);
      return field != row.metrics.end() && is_number(*field);
    };
    if (std::ranges::any_of(rows, has_metric) || contains(scenario.grid.names, metric)) return true;
    if (!version_.is_current) return false;
    for (const Row& row : rows) {
      const Trial* trial = trial_of(row);
      if (!trial || !trial->latest() || !is_finished(trial->status) || trial->checkpoints.empty()) continue;
      result_.trials.insert(row.trial);
      if (trial->latest()->status != Status::ok) continue;
      Strings reported;
      for (const Field& field : row.metrics) {
        if (is_number(field)) reported.push_back(field.name);
      }
      throw bad_input(
          "no trial{} has a number for '{}', the objective{}, so the winner is unknown and nothing was "
          "deleted. {}\nCorrect the objective and run again, which judges the finished trials without "
          "rerunning them.",
          scenario.name.empty() ? "" : " of scenario " + scenario.name, metric, version_.label,
          suggest(metric, reported, "The metrics are"));
    }
    return false;
  }

  // Each search has a winner of its own. So has each value of `steps`, since trials of different lengths may
  // not be comparable.
  void protect_winners(const Scenario& scenario, const Objective& objective, size_t first_row) {
    std::map<uint64_t, Ranking> by_search;
    std::map<std::pair<uint64_t, int64_t>, Ranking> by_length;
    const std::vector<Objective>& others = scenario.analysis.other_objectives;
    std::set<int64_t> lengths;
    for (const Row& row : std::span(rows_).subspan(first_row)) {
      if (row.status == Status::ok) lengths.insert(row.conditions.steps);
    }
    for (size_t i = first_row; i < rows_.size(); ++i) {
      const Row& row = rows_[i];
      // A PBT population is one contest, whatever its members' parameters have become.
      const uint64_t search = scenario.pbt ? 0 : study_of(scenario, row.params);
      by_search.try_emplace(search, objective, catalog_, others).first->second.add(row, i);
      if (lengths.size() < 2) continue;
      by_length.try_emplace({search, row.conditions.steps}, objective, catalog_, others)
          .first->second.add(row, i);
    }
    for (const auto& [search, ranking] : by_search) {
      const std::vector<RankedCell> cells = ranking.best_cells();
      if (cells.empty()) continue;
      const TrialId winner = rows_[cells.front().rows.front()].trial;
      if (!result_.trials.contains(winner)) {
        result_.winners.push_back({winner, objective.metric, version_.label});
      }
      protect_best_cells(cells);
    }
    for (const auto& [length, ranking] : by_length) protect_best_cells(ranking.best_cells());
  }

  // A leading cell with repeats to come may yet fall behind, so cells are kept down to the first complete
  // one. A Pareto front is kept whole, and so is all behind it until it is complete.
  void protect_best_cells(const std::vector<RankedCell>& cells) {
    const auto is_open = [](const RankedCell& cell) { return cell.is_on_front && !cell.is_complete(); };
    const bool keeps_all = std::ranges::any_of(cells, is_open);
    bool has_complete = false;
    for (const RankedCell& cell : cells) {
      if (has_complete && !cell.is_on_front && !keeps_all) break;
      for (const size_t i : cell.rows) result_.trials.insert(rows_[i].trial);
      has_complete = has_complete || cell.is_complete();
    }
  }

  // The constraints may well be mistaken or too tight, and then the winner is among these.
  void protect_if_none_is_feasible(std::span<const Row> rows) {
    if (std::ranges::any_of(rows, [](const Row& row) { return row.feasible == true; })) return;
    for (const Row& row : rows) {
      if (row.feasible == false) result_.trials.insert(row.trial);
    }
  }

  void protect_unfinished_cells(std::span<const Row> rows) {
    const auto cell_of = [](const Row& row) { return params_hash(row.params); };
    std::set<uint64_t> unfinished;
    for (const Row& row : rows) {
      if (!is_finished(row.status) && !row.is_member) unfinished.insert(cell_of(row));
    }
    for (const Row& row : rows) {
      if (row.status == Status::ok && unfinished.contains(cell_of(row))) result_.trials.insert(row.trial);
    }
  }

  const RunFolder& run_;
  const SpecVersion& version_;
  MetricCatalog catalog_;
  ProtectedTrials& result_;
  std::vector<Row> rows_;
};

}  // namespace

ProtectedTrials find_protected_trials(const RunFolder& run, const std::optional<std::string>& spec_path) {
  ProtectedTrials result;
  if (run.state().starts().empty()) return result;
  const SpecVersions versions(run.state(), spec_path);
  for (const SpecVersion& version : versions.all()) TrialProtector(run, version, result).protect();
  return result;
}

}  // namespace onward
