#include "report/terminal/results_table.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "analysis/flat_columns.h"
#include "report/labels.h"

namespace onward {
namespace {

// Returns whether the rows differ in the column. With `among_known`, rows in which it is null are ignored.
bool varies(const std::vector<IndexedRow>& rows, const FlatColumn& column, bool among_known = false) {
  std::optional<std::string> first;
  return std::ranges::any_of(rows, [&](const IndexedRow& row) {
    const Value value = column.of(row);
    if (among_known && value.is(Value::Kind::null)) return false;
    if (!first) first = value.canonical();
    return value.canonical() != first;
  });
}

std::vector<IndexedRow> with_indexes(const std::vector<Row>& rows) { return {rows.begin(), rows.end()}; }

Table table_of(const std::vector<IndexedRow>& rows, const std::vector<FlatColumn>& columns,
               const MetricCatalog& catalog) {
  Table table;
  for (const FlatColumn& column : columns) {
    table.columns.push_back({column.heading, column.section == &Row::metrics, catalog.unit_of(column.name)});
  }
  for (const IndexedRow& row : rows) {
    std::vector<Value>& cells = table.rows.emplace_back();
    cells.reserve(columns.size());
    for (const FlatColumn& column : columns) cells.push_back(column.of(row));
  }
  return table;
}

}  // namespace

Table full_table(const std::vector<Row>& rows) {
  return table_of(with_indexes(rows), flat_columns(rows), {});
}

Table brief_table(const std::vector<Row>& rows, const MetricCatalog& catalog, std::string_view first) {
  const std::vector<FlatColumn> all = flat_columns(rows);
  const std::vector<IndexedRow> indexed = with_indexes(rows);
  std::vector<FlatColumn> shown{{"trial"}, {"status"}};
  const auto show_if = [&](const char* field, bool (*matters)(const Row&)) {
    if (std::ranges::any_of(rows, matters)) shown.push_back({field});
  };
  show_if("in_spec", [](const Row& row) { return !row.in_spec; });
  show_if("feasible", [](const Row& row) { return row.feasible == false; });
  if (varies(indexed, {"source"})) shown.push_back({"source"});
  show_if("scenario", [](const Row& row) { return !row.scenario.empty(); });
  Fields shared;
  std::unordered_map<std::string_view, const FlatColumn*> metrics;
  for (const FlatColumn& column : all) {
    if (column.section == &Row::metrics) metrics.emplace(column.name, &column);
    if (column.section != &Row::params) continue;
    rows.size() == 1 || varies(indexed, column) ? shown.push_back(column)
                                                : shared.push_back({column.name, column.of(indexed.front())});
  }
  show_if("repeat", [](const Row& row) { return row.repeat > 0; });
  show_if("attempts", [](const Row& row) { return row.attempts > 1; });
  if (varies(indexed, {"accelerator_model"}, true)) shown.push_back({"accelerator_model"});
  Strings names = by_interest(names_in(rows, &Row::metrics));
  std::stable_partition(names.begin(), names.end(), [&](const std::string& name) {
    return std::ranges::any_of(catalog.scenario_objectives(),
                               [&](const auto& of) { return of.objective.metric == name; });
  });
  std::stable_partition(names.begin(), names.end(), [&](const std::string& name) { return name == first; });
  for (const std::string& name : names) shown.push_back(*metrics.at(name));
  show_if("evidence", [](const Row& row) { return !row.evidence.empty(); });

  Table table = table_of(indexed, shown, catalog);
  for (size_t i = 0; i < rows.size(); ++i) table.rows[i].front() = Value::text(short_id(rows[i].trial));
  table.heading = describe_params(shared);
  return table;
}

}  // namespace onward
