#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/value.h"

namespace onward {

// {{name}}, or {{name?flag}}.
struct Placeholder {
  std::string name;
  std::optional<std::string> flag;
};

// Text with placeholders in it: literals[0], placeholders[0], literals[1], and so on.
struct Template {
  using Lookup = std::function<Value(const std::string& name)>;

  static Template parse(std::string_view text);

  std::string render(const Lookup& lookup) const;
  // As arguments: one, unless it is a lone placeholder for a list, or for a flag that is off.
  void append_arguments(const Lookup& lookup, std::vector<std::string>& arguments) const;

  std::vector<std::string> literals{""};
  std::vector<Placeholder> placeholders;
};

// A flag gives the list of its words when it is on, else an empty list.
Value value_for(const Placeholder& placeholder, const Template::Lookup& lookup);

// What a placeholder gives as part of a longer text.
std::string text_for(const Placeholder& placeholder, const Template::Lookup& lookup);

}  // namespace onward
