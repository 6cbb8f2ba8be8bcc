#include "analysis/best_checkpoints.h"
#include "analysis/groups.h"
#include "base/unicode.h"
#include "cli/locate.h"
#include "cli/metric_flags.h"
#include "cli/output.h"
#include "cli/source_flags.h"
#include "os/terminal.h"
#include "report/labels.h"
#include "report/terminal/results_table.h"
#include "report/winner.h"

namespace onward {
namespace {

// The checkpoint that goes with the winner's row.
struct WinningCheckpoint {
  std::string path;  // empty if there is none
  int64_t step = 0;
  std::string caveat;
};

Fields fields_of_winner(const CellStanding& winner, const WinningCheckpoint& checkpoint) {
  const Statistics& found = winner.statistics;
  const auto bound = [&](double sign) {
    return found.margin() ? Value::number(found.mean + sign * found.margin().value_or(0)) : Value();
  };
  return {{"checkpoint", text_or_null(checkpoint.path)},
          {"checkpoint_step", checkpoint.path.empty() ? Value() : Value::integer(checkpoint.step)},
          {"n", Value::count(found.n)},
          {"mean", Value::number(found.mean)},
          {"ci_low", bound(-1)},
          {"ci_high", bound(1)}};
}

void print_for_people(const Row& row, const CellStanding& winner, const WinningCheckpoint& checkpoint,
                      const Objective& objective, const MetricCatalog& catalog, Format format) {
  Table table = brief_table({row}, catalog);
  table.heading = fmt::format(
      "The {} {}", objective.goal == Goal::min ? "lowest" : "highest",
      winner.statistics.n < 2 ? objective.metric : "mean, " + describe_score(winner, objective, catalog));
  if (winner.rows.size() > 1) table.heading += ", and the best of those repeats";
  print_table(table, format);
  if (checkpoint.path.empty()) return;
  const std::string path = printable(os::short_path(checkpoint.path));
  os::write_out(format == Format::table ? "checkpoint: " + path + "\n"
                                        : "\ncheckpoint: " + markdown_escaped(path) + "\n");
}

void tell_of_other_scenarios(const RunView& view, const Dataset& data, const std::string& winning) {
  std::map<std::string, Ranking> rankings;
  for (const Scenario& scenario : view.spec()->scenarios) {
    const auto objective = objective_of(scenario);
    if (objective && scenario.name != winning)
      rankings.emplace(scenario.name, Ranking(*objective, data.catalog));
  }
  for (size_t i = 0; i < data.rows.size(); ++i) {
    if (const auto ranking = rankings.find(data.rows[i].scenario); ranking != rankings.end())
      ranking->second.add(data.rows[i], i);
  }
  for (const auto& [name, ranking] : rankings) {
    for (const CellStanding& best : ranking.standings(1)) {
      print_note(fmt::format("the best of {} is {}, with {}. --where chooses a scenario.", name,
                             short_id(data.rows[best.rows.front()].trial),
                             describe_score(best, ranking.objective(), data.catalog)));
    }
  }
}

class BestCommand final : public Subcommand {
 public:
  std::vector<Option> options() override {
    return {run_argument(run_),
            {"--metric", "NAME:min|max", "What to go by (default: the objective)", &metric_},
            flags_.where_option(),
            format_.option()};
  }

  ExitCode run() override {
    const Format format = format_.get();
    const Strings folders = locate_runs(run_);
    const Dataset data = flags_.load({run_}, flags_.read_options());
    const RunView first(folders.front(), present_spec(run_));
    const Objective objective = objective_for(first, data);
    const std::vector<CellStanding> standings = rank_rows(data.rows, objective, data.catalog);
    if (standings.empty()) {
      throw Error(ExitCode::trials_failed,
                  fmt::format("no trial has ended ok with a finite '{}'.", objective.metric));
    }
    const CellStanding& winner = standings.front();
    const Row& row = data.rows[winner.rows.front()];
    const WinningCheckpoint found = find_checkpoint(folders, first, row, objective);
    Strings caveats =
        winner_warnings(standings, objective, data.catalog, [&](size_t i) { return data.rows[i]; });
    if (!found.caveat.empty()) caveats.push_back(found.caveat);

    if (is_json(format)) {
      Fields fields = row.to_fields();
      std::ranges::move(fields_of_winner(winner, found), std::back_inserter(fields));
      fields.push_back({"warnings", Value::list_of_text(caveats)});
      print_json(Value::map(std::move(fields)));
    } else if (format == Format::csv) {
      Table table = full_table({row});
      for (const auto& [name, value] : fields_of_winner(winner, found)) {
        table.columns.push_back({name});
        table.rows.front().push_back(value);
      }
      print_table(table, format);
    } else {
      print_for_people(row, winner, found, objective, data.catalog, format);
    }
    print_warnings(caveats);
    if (!metric_ && first.spec()) tell_of_other_scenarios(first, data, row.scenario);
    return ExitCode::ok;
  }

 private:
  // Under --where, that of the scenarios that are left.
  Objective objective_for(const RunView& view, const Dataset& data) const {
    if (metric_) return objective_named(*metric_, data);
    for (const Row& row : data.rows) {
      const Scenario* scenario = view.spec() ? view.spec()->find_scenario(row.scenario) : nullptr;
      if (auto objective = scenario ? objective_of(*scenario) : std::nullopt) return *objective;
    }
    if (const auto objective = view.spec() ? objective_of(*view.spec()) : std::nullopt) return *objective;
    throw bad_input(
        "say what is best: with an 'objective' in the spec, or with --metric NAME:min or NAME:max.");
  }

  WinningCheckpoint find_checkpoint(const Strings& folders, const RunView& first, const Row& row,
                                    const Objective& objective) const {
    for (const std::string& folder : folders) {
      std::optional<RunView> other;
      const RunView& view = folder == folders.front() ? first : other.emplace(folder, present_spec(run_));
      const Trial* trial = view.state().find(row.trial);
      if (!trial) continue;
      const auto [save, caveat] = checkpoint_behind(view.run(), *trial, view.keys_for(row.scenario),
                                                    objective.metric, trial_value(row, objective.metric));
      return save ? WinningCheckpoint{view.run().layout().path_of(*save), save->step, caveat}
                  : WinningCheckpoint{.caveat = caveat};
    }
    return {};
  }

  std::string run_;
  std::optional<std::string> metric_;
  SourceFlags flags_;
  FormatFlag format_;
};

}  // namespace

CommandInfo best_command() {
  return {"best",
          "Print the winner's row, with its checkpoint",
          {"onward best search.yaml --format json"},
          std::make_unique<BestCommand>()};
}

}  // namespace onward
