#include "report/terminal/history_table.h"

#include <algorithm>
#include <cmath>

#include "report/history_fields.h"

namespace onward {
namespace {

std::vector<HistoryChange> unconfirmed_first(const History& history) {
  std::vector<HistoryChange> all = history.unconfirmed;
  all.insert(all.end(), history.changes.begin(), history.changes.end());
  return all;
}

// Returns a table with no rows. A name of the key that is also one of the `others` gets a prefix.
Table table_with_key(const History& history, const Strings& others, bool is_key_first) {
  Table table;
  for (const Field& part : history.series.front().key) {
    table.columns.push_back({contains(others, part.name) ? "key." + part.name : part.name});
  }
  auto next = is_key_first ? table.columns.end() : table.columns.begin();
  for (const std::string& name : others) next = table.columns.insert(next, {name}) + 1;
  return table;
}

void append_values(const Fields& fields, std::vector<Value>& row) {
  for (const Field& field : fields) row.push_back(field.value);
}

}  // namespace

Table full_change_table(const History& history) {
  const auto without_key = [&](const HistoryChange& change) {
    Fields fields = fields_of(history, change);
    fields.erase(fields.begin());
    return fields;
  };
  Strings names;
  for (const Field& field : without_key({})) names.push_back(field.name);
  Table table = table_with_key(history, names, true);
  for (const HistoryChange& change : unconfirmed_first(history)) {
    std::vector<Value>& row = table.rows.emplace_back();
    append_values(history.series[change.series].key, row);
    append_values(without_key(change), row);
  }
  return table;
}

Table brief_change_table(const History& history) {
  const Objective& first = history.series.front().objective;
  const bool has_metrics = std::ranges::any_of(
      history.series, [&](const HistorySeries& series) { return series.objective.metric != first.metric; });
  const Strings names = words_of("verdict metric since commit before after change lasted");
  Table table = table_with_key(history, names, false);
  if (!has_metrics) {
    table.heading =
        fmt::format("{} ({} is better)", first.metric, first.goal == Goal::min ? "lower" : "higher");
  }
  for (const HistoryChange& change : unconfirmed_first(history)) {
    const HistorySeries& series = history.series[change.series];
    const HistoryPoint& point = series.points[change.first_new];
    std::vector<Value>& row = table.rows.emplace_back(std::vector{
        Value::text(name_of(change.verdict)), has_metrics ? Value::text(series.objective.metric) : Value(),
        Value::text(history.runs[point.run].label), text_or_null(short_commit(point.commit)),
        Value::text(format_quantity(change.step.before, series.unit)),
        Value::text(format_quantity(change.step.after, series.unit)),
        Value::text(fmt::format("{:+.{}f}%", 100 * change.step.change(),
                                std::abs(change.step.change()) < 0.001 ? 4 : 1)),
        Value::text(count_of(change.length, "run"))});
    append_values(series.key, row);
  }
  for (size_t i = table.columns.size(); i-- > 0;) {
    table.columns[i].is_measure = is_one_of(table.columns[i].name, "before after change lasted");
    if (std::ranges::any_of(table.rows, [&](const auto& row) { return !row[i].is(Value::Kind::null); })) {
      continue;
    }
    table.columns.erase(table.columns.begin() + static_cast<ptrdiff_t>(i));
    for (std::vector<Value>& row : table.rows) row.erase(row.begin() + static_cast<ptrdiff_t>(i));
  }
  return table;
}

Table point_table(const History& history) {
  Table table =
      table_with_key(history, words_of("metric run source timestamp commit value level n status"), true);
  for (Column& column : table.columns) column.is_measure = is_one_of(column.name, "value level");
  for (const HistorySeries& series : history.series) {
    for (const HistoryPoint& point : series.points) {
      const HistoryRun& run = history.runs[point.run];
      std::vector<Value>& row = table.rows.emplace_back();
      append_values(series.key, row);
      row.insert(row.end(), {Value::text(series.objective.metric), Value::text(run.label),
                             Value::text(run.source), timestamp_of(run), text_or_null(point.commit),
                             number_or_null(point.value), number_or_null(point.level),
                             Value::count(point.repeats), Value::text(name_of(point.status))});
    }
  }
  return table;
}

}  // namespace onward
