#include "analysis/requirements.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "base/error.h"
#include "base/suggest.h"

namespace onward {
namespace {

bool has_value(const Row& row, std::string_view metric) {
  const Value* value = find_field(row.metrics, metric);
  return value && (!value->is(Value::Kind::number) || std::isfinite(value->as_number()));
}

void fail_unless(const std::function<bool(const Row&)>& is_met, const std::string& evidence,
                 std::vector<Row>& rows) {
  for (Row& row : rows) {
    if (row.status != Status::ok || is_met(row)) continue;
    row.status = Status::failed;
    row.evidence = evidence;
  }
}

Expression condition_on(const std::vector<Row>& rows, const std::string& text, Strings known) {
  for (const Strings& names : {names_in(rows, &Row::params), Row::field_names()}) {
    known.insert(known.end(), names.begin(), names.end());
  }
  try {
    return {text, known};
  } catch (const Error& error) {
    throw bad_input("--require: {}", error.what());
  }
}

}  // namespace

void apply_requirements(const Strings& requirements, std::vector<Row>& rows) {
  if (requirements.empty() || rows.empty()) return;
  const Strings metrics = names_in(rows, &Row::metrics);
  for (const std::string& text : requirements) {
    const auto names = contains(metrics, text) ? std::vector<std::string_view>{text} : split(text, ',');
    if (std::ranges::all_of(names, [&](std::string_view name) { return contains(metrics, trim(name)); })) {
      for (const std::string_view name : names) {
        fail_unless([&](const Row& row) { return has_value(row, trim(name)); },
                    fmt::format("it has no {}, which --require asks for", trim(name)), rows);
      }
      continue;
    }
    const bool is_list = std::ranges::all_of(text, [](char c) { return is_name_char(c) || c == ','; });
    for (const std::string_view name : is_list ? names : std::vector<std::string_view>()) {
      if (contains(metrics, name)) continue;
      throw bad_input("--require: no trial has the metric '{}'. {}", name,
                      suggest(name, metrics, "The metrics are"));
    }
    const Expression condition = condition_on(rows, text, metrics);
    fail_unless([&](const Row& row) { return row.satisfies(condition); },
                "it does not meet --require " + text, rows);
  }
}

}  // namespace onward
