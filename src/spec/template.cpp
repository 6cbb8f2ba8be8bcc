#include "spec/template.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace onward {

Template Template::parse(std::string_view text) {
  Template parsed;
  for (size_t open = 0; (open = text.find("{{")) != std::string_view::npos;) {
    parsed.literals.back() += text.substr(0, open);
    text.remove_prefix(open);
    if (text.starts_with("{{{")) {
      const bool is_escape = text.starts_with("{{{{");
      parsed.literals.back() += is_escape ? "{{" : "{";
      text.remove_prefix(is_escape ? 4 : 1);
      continue;
    }
    const size_t close = text.find("}}");
    if (close == std::string_view::npos) {
      throw bad_input("a '{0}' is never closed. Write '{0}{0}' for a literal '{0}'.", "{{");
    }
    const std::string_view inside = text.substr(2, close - 2);
    const size_t question = inside.find('?');
    Placeholder placeholder{std::string(trim(inside.substr(0, question)))};
    placeholder.splits = placeholder.name.starts_with('*') && question == std::string_view::npos;
    if (placeholder.splits) placeholder.name.erase(0, 1);
    if (question != std::string_view::npos) placeholder.flag = trim(inside.substr(question + 1));
    if (placeholder.flag && contains(*placeholder.flag, "{{")) {
      throw bad_input("a placeholder cannot stand inside another. Work the text out under 'computed'.");
    }
    parsed.placeholders.push_back(std::move(placeholder));
    parsed.literals.emplace_back();
    text.remove_prefix(close + 2);
  }
  parsed.literals.back() += text;
  return parsed;
}

Value value_for(const Placeholder& placeholder, const Template::Lookup& lookup) {
  Value value = lookup(placeholder.name);
  if (placeholder.splits && value.is(Value::Kind::null)) return Value::list({});
  if (placeholder.splits && value.is(Value::Kind::text)) {
    return Value::list_of_text(words_of(value.spelling()));
  }
  if (!placeholder.flag) return value;
  if (!value.is_true()) return Value::list({});
  return Value::list_of_text(words_of(*placeholder.flag));
}

std::string text_for(const Placeholder& placeholder, const Template::Lookup& lookup) {
  const Value value = lookup(placeholder.name);
  if (placeholder.flag) return value.is_true() ? *placeholder.flag : "";
  return value.spelling();
}

std::string Template::render(const Lookup& lookup) const {
  std::string text = literals.front();
  for (size_t i = 0; i < placeholders.size(); ++i) {
    text.append(text_for(placeholders[i], lookup)).append(literals[i + 1]);
  }
  return text;
}

void Template::append_arguments(const Lookup& lookup, std::vector<std::string>& arguments) const {
  if (placeholders.size() == 1 && literals.front().empty() && literals.back().empty()) {
    const Value value = value_for(placeholders.front(), lookup);
    if (value.is(Value::Kind::list)) {
      for (const Field& item : value.children()) arguments.push_back(item.value.spelling());
      return;
    }
  }
  const auto is_flag = [](const Placeholder& placeholder) { return placeholder.flag.has_value(); };
  std::string argument = render(lookup);
  if (!argument.empty() || placeholders.empty() || !std::ranges::all_of(placeholders, is_flag)) {
    arguments.push_back(std::move(argument));
  }
}

}  // namespace onward
