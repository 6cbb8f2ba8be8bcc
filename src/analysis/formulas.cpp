#include "analysis/formulas.h"

#include <algorithm>

#include "base/error.h"
#include "base/pattern.h"

namespace onward {
namespace {

Expression formula_expression(std::string_view name, std::string_view text, const Strings& known,
                              Expression::Others others) {
  try {
    return {text, known, others};
  } catch (const Error& error) {
    throw bad_input("--derive {}: {}", name, error.what());
  }
}

// The expression is compiled again, since only the rows say whether a word such as `end` is a name.
Expression checked_against(const MetricFormula& formula, const std::vector<Row>& rows) {
  Strings known = names_in(rows, &Row::params);
  known.insert(known.end(), Row::field_names().begin(), Row::field_names().end());
  if (contains(known, formula.name)) {
    throw bad_input("--derive: '{}' is a parameter or a field already. Use another name.", formula.name);
  }
  const Strings metrics = names_in(rows, &Row::metrics);
  known.insert(known.begin(), metrics.begin(), metrics.end());
  const bool has_results = std::ranges::find(rows, Status::ok, &Row::status) != rows.end();
  return formula_expression(formula.name, formula.expression.text(), known,
                            has_results ? Expression::Others::refused : Expression::Others::allowed);
}

// Returns the row's value, or null. Throws with the reason if an `ok` row should have had one.
Value evaluate_for(const Expression& expression, const Row& row) {
  // SQLite would silently take text for 0, in a formula that has no means to handle text.
  static const Pattern handles_text(R"((?i)'|\b(length|instr|cast|substr|like|glob|is)\b)");
  std::string missing;
  std::string text;
  Value value = expression.evaluate([&](const std::string& name) {
    Value input = row.lookup(name);
    if (input.is(Value::Kind::null)) missing = name;
    if (input.is(Value::Kind::text)) text = name;
    return input;
  });
  if (value.is(Value::Kind::null) && !missing.empty()) throw bad_input("it has no {}.", missing);
  if (value.is(Value::Kind::number) && !text.empty() && !handles_text.is_in(expression.text())) {
    throw bad_input("its {} is text, and not a number.", text);
  }
  return value;
}

}  // namespace

MetricFormula MetricFormula::parse(const std::string& text) {
  const size_t mark = text.find('=');
  const std::string name(trim(std::string_view(text).substr(0, mark)));
  const bool is_name = !name.empty() && !is_digit(name.front()) &&
                       std::ranges::all_of(name, [](char c) { return is_name_char(c) || c == '.'; });
  if (mark == std::string::npos || !is_name) {
    throw bad_input("--derive takes NAME=EXPR, as in 'items_per_s=batch / time_s', not '{}'.", text);
  }
  MetricFormula formula{name,
                        formula_expression(name, text.substr(mark + 1), {}, Expression::Others::allowed)};
  if (contains(formula.expression.names(), name)) {
    throw bad_input("--derive: '{}' is derived from itself. Use another name.", name);
  }
  return formula;
}

Strings inputs_of(const Strings& metrics, const std::vector<MetricFormula>& formulas) {
  Strings names = metrics;
  for (auto formula = formulas.rbegin(); formula != formulas.rend(); ++formula) {
    if (std::erase(names, formula->name) == 0) continue;
    for (const std::string& input : formula->expression.names()) add_unique(names, input);
  }
  return names;
}

void apply_formulas(const std::vector<MetricFormula>& formulas, std::vector<Row>& rows, Warnings& warnings) {
  for (const MetricFormula& formula : formulas) {
    const std::string& name = formula.name;
    const Expression expression = checked_against(formula, rows);
    for (Row& row : rows) {
      std::erase_if(row.metrics, [&](const Field& metric) { return metric.name == name; });
      std::erase_if(row.lists, [&](const SampleList& list) { return list.metric == name; });
      std::erase_if(row.aggregates, [&](const Aggregate& aggregate) { return aggregate.metric == name; });
      try {
        Value value = evaluate_for(expression, row);
        if (!value.is(Value::Kind::null)) row.metrics.push_back({name, std::move(value)});
      } catch (const Error& error) {
        if (row.status != Status::ok) continue;
        warnings.add("--derive " + name,
                     fmt::format("trial {} has no '{}': {}", to_string(row.trial), name, error.what()));
      }
    }
  }
}

}  // namespace onward
