#include "analysis/row.h"

#include <fmt/core.h>

#include <unordered_set>

namespace onward {

Value text_or_null(std::string_view text) { return text.empty() ? Value() : Value::text(text); }

Value number_or_null(std::optional<double> number) { return number ? Value::number(*number) : Value(); }

Value integer_or_null(std::optional<int> number) { return number ? Value::integer(*number) : Value(); }

const Strings& Row::field_names() {
  static const Strings names{"trial",    "scenario",          "repeat",    "status",
                             "attempts", "exit_code",         "signal",    "evidence",
                             "host",     "accelerator_model", "timestamp", "source"};
  return names;
}

Value Row::field(std::string_view name) const {
  if (name == "trial") return Value::text(to_string(trial));
  if (name == "scenario") return text_or_null(scenario);
  if (name == "repeat") return Value::integer(repeat);
  if (name == "status") return Value::text(name_of(status));
  if (name == "attempts") return Value::count(attempts);
  if (name == "exit_code") return integer_or_null(exit_code);
  if (name == "signal") return integer_or_null(signal);
  if (name == "evidence") return text_or_null(evidence);
  if (name == "host") return text_or_null(host);
  if (name == "accelerator_model") return text_or_null(accelerator_model);
  if (name == "timestamp" && timestamp) return Value::text(format_timestamp(*timestamp));
  return name == "source" ? text_or_null(source) : Value();
}

Value Row::lookup(const std::string& name) const {
  if (const Value* param = find_field(params, name)) return *param;
  if (contains(field_names(), name)) return field(name);
  const Value* metric = find_field(metrics, name);
  return metric ? *metric : Value();
}

bool Row::satisfies(const Expression& condition) const {
  return condition.holds([this](const std::string& name) { return lookup(name); });
}

Fields Row::to_fields() const {
  Fields fields;
  fields.reserve(field_names().size() + 3);
  for (const std::string& name : field_names()) {
    if (name == "repeat") fields.push_back({"params", Value::map(params)});
    fields.push_back({name, field(name)});
  }
  fields.push_back({"metrics", Value::map(metrics)});
  fields.push_back({"in_spec", Value::boolean(in_spec)});
  return fields;
}

Strings names_in(const std::vector<Row>& rows, Fields Row::*section) {
  Strings names;
  std::unordered_set<std::string_view> seen;
  for (const Row& row : rows) {
    for (const Field& field : row.*section) {
      if (seen.insert(field.name).second) names.push_back(field.name);
    }
  }
  return names;
}

Value FlatColumn::of(const Row& row) const {
  if (!section) return name == "in_spec" ? Value::boolean(row.in_spec) : row.field(name);
  const Value* value = find_field(row.*section, name);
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
  if (!std::ranges::all_of(rows, &Row::in_spec)) columns.push_back({"in_spec"});
  for (const std::string& metric : names_in(rows, &Row::metrics)) {
    const bool is_taken = contains(Row::field_names(), lower(metric)) || contains(params, metric);
    columns.push_back({metric, &Row::metrics, is_taken ? "metrics." + metric : metric});
  }
  return columns;
}

void Warnings::add(const std::string& kind, std::string example) {
  Kind& entry = kinds_[kind];
  if (entry.count++ == 0) entry.example = std::move(example);
}

void Warnings::add(const Warnings& later) {
  for (const auto& [name, kind] : later.kinds_) {
    add(name, kind.example);
    kinds_[name].count += kind.count - 1;
  }
}

Strings Warnings::lines(std::string_view others) const {
  Strings lines;
  for (const auto& [name, kind] : kinds_) {
    lines.push_back(kind.example +
                    (kind.count > 1 ? fmt::format(" Likewise {}.", count_of(kind.count - 1, others)) : ""));
  }
  return lines;
}

}  // namespace onward
