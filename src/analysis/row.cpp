#include "analysis/row.h"

#include <fmt/core.h>

#include <cmath>
#include <unordered_set>

namespace onward {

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
  if (name == "feasible" && feasible) return Value::boolean(*feasible);
  return name == "source" ? text_or_null(source) : Value();
}

Value Row::lookup(const std::string& name) const {
  if (const Value* param = find_field(params, name)) return *param;
  if (contains(field_names(), name)) return field(name);
  const Value* metric = find_field(metrics, name);
  return metric ? *metric : field(name);
}

bool Row::satisfies(const Expression& condition) const {
  return condition.holds([this](const std::string& name) { return lookup(name); });
}

Fields Row::to_fields() const {
  Fields fields;
  fields.reserve(field_names().size() + 6);
  for (const std::string& name : field_names()) {
    if (name == "repeat") fields.push_back({"params", Value::map(params)});
    fields.push_back({name, field(name)});
  }
  fields.push_back({"metrics", Value::map(metrics)});
  fields.push_back({"feasible", field("feasible")});
  fields.push_back({"started_warm", Value::boolean(conditions.started_warm)});
  fields.push_back({"checkpoint", text_or_null(checkpoint)});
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

Strings numeric_metrics(const std::vector<Row>& rows) {
  std::unordered_set<std::string_view> numeric;
  for (const Row& row : rows) {
    if (row.status != Status::ok) continue;
    for (const auto& [name, value] : row.metrics) {
      if (!numeric.contains(name) && !std::isnan(value.as_number())) numeric.insert(name);
    }
  }
  Strings names = names_in(rows, &Row::metrics);
  std::erase_if(names, [&](const std::string& name) { return !numeric.contains(name); });
  return names;
}

}  // namespace onward
