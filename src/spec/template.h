#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/value.h"

namespace onward {

// A placeholder in a command or a variable: {{name}}, {{name?flag}} or {{*name}}.
struct Placeholder {
  std::string name;
  std::optional<std::string> flag;
  bool splits = false;  // Whether its text is split into words, as {{*name}} asks.
};

// Text with placeholders in it. It reads literals[0], placeholders[0], literals[1], and so on.
struct Template {
  using Lookup = std::function<Value(const std::string& name)>;

  // Throws if a placeholder is malformed.
  static Template parse(std::string_view text);

  std::string render(const Lookup& lookup) const;
  // Appends the filled text as one argument. A lone placeholder for a list gives an argument for each item,
  // and one for a flag that is off gives none.
  void append_arguments(const Lookup& lookup, std::vector<std::string>& arguments) const;

  std::vector<std::string> literals{""};
  std::vector<Placeholder> placeholders;
};

// Returns a placeholder's value. For {{name?flag}} that is the flag's words if it is on, and else an empty
// list.
Value value_for(const Placeholder& placeholder, const Template::Lookup& lookup);

// Returns a placeholder's value as part of a longer text.
std::string text_for(const Placeholder& placeholder, const Template::Lookup& lookup);

}  // namespace onward
