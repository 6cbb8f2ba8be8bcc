#include <set>

#include "base/suggest.h"
#include "cli/locate.h"
#include "cli/metric_flags.h"
#include "cli/output.h"
#include "cli/source_flags.h"
#include "os/terminal.h"
#include "report/labels.h"
#include "report/terminal/best_table.h"
#include "report/winner.h"

namespace onward {
namespace {

void note_if_provisional(const BestTrial& best) {
  if (best.is_provisional) print_note("some trials have not finished, so the winner may change.");
}

void print_list(const std::vector<BestTrial>& list, const Strings& per, const Dataset& data, Format format) {
  std::vector<Strings> warnings;
  std::set<std::string> combinations;
  for (const BestTrial& best : list) {
    const bool is_winner = combinations.insert(describe_params(combination_of(*best.row, per))).second;
    const bool is_leading = is_winner || best.cells.front().is_on_front;
    warnings.push_back(is_leading ? warnings_about(best, data) : Strings());
    if (!is_leading && !best.checkpoint.warning.empty()) warnings.back().push_back(best.checkpoint.warning);
  }
  if (is_json(format)) {
    print_json_list(
        list.size(), [&](size_t i) { return best_as_value(list[i], warnings[i]).to_json(); }, format);
  } else {
    print_table(is_flat(format) ? full_best_table(list) : brief_best_list(list, data.catalog), format);
  }
  for (size_t i = 0; i < list.size(); ++i) {
    for (const std::string& warning : warnings[i]) {
      print_warning(short_id(list[i].row->trial) + ": " + warning);
    }
  }
  for (const Row& row : data.rows) {
    if (const std::string values = describe_params(combination_of(row, per));
        combinations.insert(values).second) {
      print_warning(fmt::format("{} is left out, because none of its trials is ranked.", values));
    }
  }
  if (!list.empty()) note_if_provisional(list.front());
}

class BestCommand final : public Subcommand {
 public:
  std::vector<Option> options() override {
    return {run_argument(run_),
            {"--metric", "NAME:min|max", "What to rank by (default: the objective)", &metric_},
            {"--top", "K", "List the best K cells", &top_},
            {"--per", "PARAM", "List the best for each value of these parameters, or of scenario", &per_},
            flags_.derive_option(),
            flags_.where_option(),
            format_.option()};
  }

  ExitCode run() override {
    const Format format = format_.get();
    const Strings folders = locate_runs(run_);
    const Dataset data = flags_.load({run_}, flags_.read_options());
    const auto chosen = metric_ ? std::optional(objective_named(*metric_, data)) : std::nullopt;
    if (top_ || !per_.empty() || (!chosen && !other_objectives_of(data).empty())) {
      BestList list{.per = checked_per(data)};
      if (top_) list.top = number_flag("--top", *top_, 1, kMaxTrials);
      print_list(list_best_trials(data, chosen, folders, present_spec(run_), list), list.per, data, format);
      return ExitCode::ok;
    }
    const BestTrial best = find_best_trial(data, chosen, folders, present_spec(run_));
    const Strings warnings = warnings_about(best, data);

    if (is_json(format)) {
      print_json(best_as_value(best, warnings));
    } else if (is_flat(format)) {
      print_table(full_best_table({&best, 1}), format);
    } else {
      print_table(brief_best_table(best, data.catalog), format);
      os::write_out(checkpoint_line(best, format == Format::markdown));
    }
    print_warnings(warnings);
    for (const std::string& note : notes_about(best, data)) print_note(note);
    if (const auto note = unmeasured_lead_note(best, data); note && format == Format::table) {
      print_note(*note);
    }
    note_if_provisional(best);
    return ExitCode::ok;
  }

 private:
  Strings checked_per(const Dataset& data) const {
    Strings known = names_in(data.rows, &Row::params);
    add_unique(known, "scenario");
    Strings per = list_flag(per_);
    for (const std::string& name : per) {
      if (contains(known, name)) continue;
      throw bad_input("--per takes a parameter, and '{}' is none. {}", name,
                      suggest(name, known, "They are"));
    }
    return per;
  }

  std::string run_;
  std::optional<std::string> top_;
  Strings per_;
  std::optional<std::string> metric_;
  SourceFlags flags_;
  FormatFlag format_;
};

}  // namespace

CommandInfo best_command() {
  return {"best",
          "Print the winner's row with its checkpoint, or the Pareto front",
          {"onward best search.yaml --format json", "onward best search.yaml --per model --top 3"},
          std::make_unique<BestCommand>()};
}

}  // namespace onward
