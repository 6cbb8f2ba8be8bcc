#include "cli/running/one_line_spec.h"

#include <algorithm>

#include "base/error.h"
#include "base/path.h"
#include "base/unicode.h"
#include "base/value.h"

namespace onward {
namespace {

// A comma separates values unless a backslash stands before it.
Strings values_of(std::string_view text) {
  Strings values;
  bool continues = false;
  for (const std::string_view part : split(text, ',')) {
    if (continues) {
      values.back().back() = ',';
    } else {
      values.emplace_back();
    }
    values.back() += part;
    continues = part.ends_with('\\');
  }
  return values;
}

// JSON's quoting is YAML's too, but for the characters that YAML takes for line breaks.
std::string yaml_string(std::string_view text) {
  if (!is_utf8(text)) throw bad_input("'{}' is not UTF-8 text.", text);
  return replace_all(replace_all(replace_all(json::quoted(text), "\xC2\x85", "\\N"), "\xE2\x80\xA8", "\\L"),
                     "\xE2\x80\xA9", "\\P");
}

}  // namespace

SpecSource one_line_spec(const Strings& axes, const Strings& command) {
  Strings words;
  for (const std::string& word : command) words.push_back(yaml_string(word));
  std::string text = "command: " + (words.size() == 1 ? words.front() : "[" + join(words, ", ") + "]") + "\n";
  if (!axes.empty()) text += "matrix:\n";
  for (const std::string& axis : axes) {
    const size_t equals = axis.find('=');
    if (equals == std::string::npos) {
      throw bad_input("-p takes NAME=VALUES, as in -p size=1,2,4, not '{}'.", axis);
    }
    Strings values = values_of(std::string_view(axis).substr(equals + 1));
    for (std::string& value : values) {
      if (value.empty() || Value::infer(value).is(Value::Kind::text)) value = yaml_string(value);
    }
    text += fmt::format("  {}: [{}]\n", yaml_string(axis.substr(0, equals)), join(values, ", "));
  }
  return {.name = "command line", .text = text};
}

std::string one_line_run_name(const Strings& command) {
  const auto words =
      command.size() == 1 ? split_words(command.front()) : std::vector<std::string_view>{command.front()};
  const auto program =
      std::ranges::find_if(words, [](std::string_view word) { return !contains(word, "="); });
  std::string name = program == words.end() ? "" : file_name_of(*program);
  std::erase_if(name, [](char c) { return !is_name_char(c) && !contains(".-+", {&c, 1}); });
  return name.find_first_not_of('.') == std::string::npos ? "run" : name;
}

}  // namespace onward
