#include "report/terminal/best_table.h"

#include "base/unicode.h"
#include "report/terminal/results_table.h"
#include "report/winner.h"

namespace onward {
namespace {

Fields winner_fields(const BestTrial& best) {
  const Statistics& found = best.cells.front().statistics;
  const auto bound = [&](double sign) {
    return found.margin() ? Value::number(found.mean + sign * found.margin().value_or(0)) : Value();
  };
  return {{"checkpoint", text_or_null(best.checkpoint.path)},
          {"checkpoint_step", best.checkpoint.path.empty() ? Value() : Value::integer(best.checkpoint.step)},
          {"n", Value::count(found.n)},
          {"mean", Value::number(found.mean)},
          {"ci_low", bound(-1)},
          {"ci_high", bound(1)}};
}

std::vector<Row> rows_in(std::span<const BestTrial> list) {
  std::vector<Row> rows;
  for (const BestTrial& best : list) rows.push_back(*best.row);
  return rows;
}

}  // namespace

Value best_as_value(const BestTrial& best, const Strings& warnings) {
  Fields fields = best.row->to_fields();
  for (const auto& [name, value] : winner_fields(best)) set_field(fields, name, value);
  const RankedCell& cell = best.cells.front();
  Fields means{{best.objective.metric, Value::number(cell.statistics.mean)}};
  for (size_t i = 0; i < best.other_objectives.size(); ++i) {
    means.push_back({best.other_objectives[i].metric, Value::number(cell.other_means[i])});
  }
  fields.push_back({"means", Value::map(std::move(means))});
  fields.push_back({"confirmed", Value::boolean(cell.is_confirmed)});
  fields.push_back({"warnings", Value::list_of_text(warnings)});
  return Value::map(std::move(fields));
}

Table full_best_table(std::span<const BestTrial> list) {
  Table table = full_table(rows_in(list));
  for (const Field& field : winner_fields(list.front())) table.columns.push_back({field.name});
  for (size_t i = 0; i < list.size(); ++i) {
    for (const Field& field : winner_fields(list[i])) table.rows[i].push_back(field.value);
  }
  return table;
}

Table brief_best_list(std::span<const BestTrial> list, const MetricCatalog& catalog) {
  const Objective& objective = list.front().objective;
  Table table = brief_table(rows_in(list), catalog, objective.metric);
  table.heading =
      fmt::format("The {} {}", objective.goal == Goal::min ? "lowest" : "highest", objective.metric);
  const std::vector<Objective>& others = list.front().other_objectives;
  if (!others.empty()) {
    const auto is_on_front = [](const BestTrial& best) { return best.cells.front().is_on_front; };
    table.heading =
        std::ranges::all_of(list, is_on_front) ? "On the Pareto front" : "On or nearest to the Pareto front";
    table.heading += " of " + objective.metric;
    for (const Objective& other : others) table.heading += " and " + other.metric;
  }
  if (std::ranges::any_of(list, [](const BestTrial& best) { return best.cells.front().statistics.n > 1; })) {
    table.heading += " by each cell's mean, and the best of its repeats";
    table.columns.insert(table.columns.begin() + 1, {"mean"});
    for (size_t i = 0; i < list.size(); ++i) {
      table.rows[i].insert(table.rows[i].begin() + 1,
                           Value::text(describe_score(list[i].cells.front(), objective, catalog) +
                                       describe_other_means(list[i].cells.front(), others, catalog)));
    }
  }
  return table;
}

Table brief_best_table(const BestTrial& best, const MetricCatalog& catalog) {
  const RankedCell& winner = best.cells.front();
  Table table = brief_table({*best.row}, catalog, best.objective.metric);
  table.heading =
      fmt::format("The {} {}", best.objective.goal == Goal::min ? "lowest" : "highest",
                  winner.statistics.n < 2 ? best.objective.metric
                                          : "mean, " + describe_score(winner, best.objective, catalog));
  if (winner.rows.size() > 1) table.heading += ", and the best of those repeats";
  return table;
}

std::string checkpoint_line(const BestTrial& best, bool is_markdown) {
  if (best.checkpoint.path.empty()) return "";
  const std::string path = printable(os::short_path(best.checkpoint.path));
  return is_markdown ? "\ncheckpoint: " + markdown_escaped(path) + "\n" : "checkpoint: " + path + "\n";
}

}  // namespace onward
