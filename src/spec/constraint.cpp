#include "spec/constraint.h"

#include <cmath>

#include "base/error.h"

namespace onward {
namespace {

// Returns the smaller side of a comparison minus the larger, or nothing if the text is anything else.
std::optional<Expression> difference_in(const std::string& text, const Strings& known) {
  const size_t sign = text.find_first_of("<>");
  if (sign == std::string::npos || sign != text.find_last_of("<>") || contains(text, "'")) {
    return std::nullopt;
  }
  for (const std::string& word : words_of(lower(text))) {
    if (is_one_of(word, "and or not case")) return std::nullopt;
  }
  std::string small = text.substr(0, sign);
  std::string large = text.substr(sign + (text[sign + 1] == '=' ? 2 : 1));
  if (text[sign] == '>') std::swap(small, large);
  try {
    return Expression(fmt::format("({}) - ({})", small, large), known, Expression::Others::allowed);
  } catch (const Error&) {
    return std::nullopt;  // The sign was inside brackets or a name.
  }
}

}  // namespace

Constraint::Constraint(const std::string& text, const Strings& parameter_names)
    : condition_(text, parameter_names, Expression::Others::allowed),
      difference_(difference_in(text, parameter_names)) {
  for (const std::string& name : condition_.names()) {
    if (!contains(parameter_names, name) && name != "scenario") metrics_.push_back(name);
  }
}

const std::string* Constraint::unusable_metric(const Expression::Lookup& lookup) const {
  for (const std::string& name : metrics_) {
    const Value value = lookup(name);
    // SQLite would take any text for larger than any number.
    const bool is_wanted_text = value.is(Value::Kind::text) && contains(text(), "'");
    if (!is_wanted_text && (value.is(Value::Kind::text) || std::isnan(value.as_number()))) return &name;
  }
  return nullptr;
}

double Constraint::excess(const Expression::Lookup& lookup) const {
  if (unusable_metric(lookup)) return 1;
  try {
    const Value verdict = condition_.evaluate(lookup);
    const auto is_absent = [&](const std::string& name) { return lookup(name).is(Value::Kind::null); };
    const bool holds = verdict.is(Value::Kind::null) ? std::ranges::any_of(condition_.names(), is_absent)
                                                     : verdict.is_true();
    const double distance = difference_ ? difference_->evaluate(lookup).as_number() : NAN;
    if (!std::isfinite(distance)) return holds ? -1 : 1;
    return holds ? std::min(distance, 0.0) : std::max(distance, 1e-300);
  } catch (const Error&) {
    return 1;  // The expression has overflowed.
  }
}

}  // namespace onward
