#include "spec/arguments.h"

#include <cmath>

#include "base/number.h"

namespace onward {
namespace {

void add_for_argparse(const Field& param, Strings& arguments) {
  const std::string option = "--" + param.name;
  const Value& value = param.value;
  if (value.is(Value::Kind::boolean)) {
    if (value.is_true()) arguments.push_back(option);
  } else if (value.is(Value::Kind::list)) {
    arguments.push_back(option);
    for (const Field& item : value.children()) arguments.push_back(item.value.spelling());
  } else if (value.spelling().starts_with('-')) {
    // As a word of its own, argparse would take -1e-5 for an option.
    arguments.push_back(option + "=" + value.spelling());
  } else {
    arguments.insert(arguments.end(), {option, value.spelling()});
  }
}

// In Hydra's quotes, a backslash is an escape only before a quote, the closing one included.
std::string hydra_text(std::string_view text) {
  const auto is_plain = [](char c) { return is_name_char(c) || contains("./-", {&c, 1}); };
  if (!text.empty() && (is_letter(text.front()) || text.front() == '/') &&
      std::ranges::all_of(text, is_plain) && !is_one_of(lower(text), "true false null inf nan")) {
    return std::string(text);
  }
  std::string quoted = "'";
  size_t backslashes = 0;
  for (const char c : text) {
    if (c == '\'') quoted.append(backslashes + 1, '\\');
    backslashes = c == '\\' ? backslashes + 1 : 0;
    quoted += c;
  }
  return quoted.append(backslashes, '\\') + "'";
}

std::string hydra_value(const Value& value) {
  if (value.is(Value::Kind::text)) return hydra_text(value.spelling());
  if (value.is(Value::Kind::number) && !std::isfinite(value.as_number())) {
    return fmt::format("{}", value.as_number());
  }
  if (!value.is(Value::Kind::list) && !value.is(Value::Kind::map)) return value.to_json();
  Strings parts;
  for (const Field& child : value.children()) {
    parts.push_back((value.is(Value::Kind::map) ? child.name + ":" : "") + hydra_value(child.value));
  }
  return value.is(Value::Kind::map) ? "{" + join(parts, ",") + "}" : "[" + join(parts, ",") + "]";
}

}  // namespace

Strings params_as_arguments(const Fields& params, const ArgsRules& rules) {
  Strings arguments;
  for (const Field& param : params) {
    if (param.value.is(Value::Kind::null) || contains(rules.omit, param.name)) continue;
    if (rules.style == "argparse") {
      add_for_argparse(param, arguments);
    } else if (rules.style == "hydra") {
      arguments.push_back(param.name + "=" + hydra_value(param.value));
    } else {
      arguments.push_back("--" + param.name + "=" + param.value.spelling());
    }
  }
  return arguments;
}

}  // namespace onward
