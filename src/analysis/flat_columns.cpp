#include "analysis/flat_columns.h"

#include <fmt/core.h>

#include <unordered_set>

namespace onward {

Value FlatColumn::of(const IndexedRow& indexed) const {
  const Row& row = *indexed.row;
  if (!section && name == "checkpoint") return text_or_null(row.checkpoint);
  if (!section) return name == "in_spec" ? Value::boolean(row.in_spec) : row.field(name);
  const Value* value = (section == &Row::params ? indexed.params : indexed.metrics).find(name);
  return value ? *value : Value();
}

std::vector<FlatColumn> flat_columns(const std::vector<Row>& rows) {
  const Strings params = names_in(rows, &Row::params);
  std::vector<FlatColumn> columns;
  for (const std::string& name : Row::field_names()) {
    columns.push_back({name});
    if (name != "scenario") continue;
    for (const std::string& param : params) {
      columns.push_back(
          {param, &Row::params, contains(Row::field_names(), lower(param)) ? "params." + param : param});
    }
  }
  // A parameter or a metric that has the name of one of these keeps it.
  const Strings metrics = names_in(rows, &Row::metrics);
  const auto add_if_any = [&](const std::string& field, bool (*has_it)(const Row&)) {
    if (std::ranges::none_of(rows, has_it)) return;
    const auto is_same = [&](const std::string& name) { return lower(name) == field; };
    const bool is_taken = std::ranges::any_of(params, is_same) || std::ranges::any_of(metrics, is_same);
    columns.push_back({field, nullptr, is_taken ? "trial." + field : field});
  };
  add_if_any("feasible", [](const Row& row) { return row.feasible.has_value(); });
  add_if_any("checkpoint", [](const Row& row) { return !row.checkpoint.empty(); });
  if (!std::ranges::all_of(rows, &Row::in_spec)) columns.push_back({"in_spec"});
  const std::unordered_set<std::string_view> param_names(params.begin(), params.end());
  for (const std::string& metric : metrics) {
    const bool is_taken = contains(Row::field_names(), lower(metric)) || param_names.contains(metric);
    columns.push_back({metric, &Row::metrics, is_taken ? "metrics." + metric : metric});
  }
  return columns;
}

}  // namespace onward
