#include "spec/nodes.h"

#include <cmath>

#include "base/suggest.h"
#include "base/unicode.h"

namespace onward {

const YamlNode* given(const YamlNode& map, std::string_view key) {
  const YamlNode* node = map.find(key);
  return node && !node->is_null() ? node : nullptr;
}

Error wrong_type(const YamlNode& node, std::string_view key, std::string_view wanted) {
  std::string found = node.is_list() ? "a list" : "a map";
  if (node.is_scalar()) found = node.text.empty() ? "nothing" : "'" + shortened(node.text, 60) + "'";
  return node.place.error(fmt::format("'{}' takes {}, not {}.", key, wanted, found));
}

const std::vector<YamlEntry>& read_map(const YamlNode& node, std::string_view key) {
  if (!node.is_map()) throw wrong_type(node, key, "a map, such as {name: value}");
  return node.entries;
}

std::vector<const YamlNode*> read_items(const YamlNode& node) {
  if (!node.is_list()) return {&node};
  std::vector<const YamlNode*> items;
  for (const YamlEntry& entry : node.entries) items.push_back(&entry.node);
  return items;
}

std::string read_text(const YamlNode& node, std::string_view key) {
  if (!node.is_scalar() || trim(node.text).empty()) throw wrong_type(node, key, "text");
  return node.text;
}

size_t read_choice(const YamlNode& node, std::string_view key, const Strings& names) {
  const std::string text = read_text(node, key);
  if (contains(names, text)) return std::ranges::find(names, text) - names.begin();
  throw node.place.error(fmt::format("'{}' cannot be '{}'. {}", key, text, suggest(text, names, "It takes")));
}

bool read_boolean(const YamlNode& node, std::string_view key) {
  const Value value = Value::infer(node.text);
  if (!value.is(Value::Kind::boolean)) throw wrong_type(node, key, "true or false");
  return value.is_true();
}

int64_t read_integer(const YamlNode& node, std::string_view key, int64_t least, int64_t most) {
  const auto number = Value::infer(node.text).as_integer();
  if (!number || *number < least || *number > most) {
    throw wrong_type(node, key, fmt::format("a whole number from {} to {}", least, with_commas(most)));
  }
  return *number;
}

uint32_t read_count(const YamlNode& node, std::string_view key, uint32_t least, uint32_t most) {
  return static_cast<uint32_t>(read_integer(node, key, least, most));
}

Duration read_duration(const YamlNode& node, std::string_view key) {
  const auto duration = parse_duration(node.text);
  if (!duration) throw wrong_type(node, key, fmt::format("a duration such as {}", kDurationExamples));
  return *duration;
}

Duration read_positive_duration(const YamlNode& node, std::string_view key) {
  const Duration duration = read_duration(node, key);
  if (duration == Duration::zero()) throw wrong_type(node, key, "a duration above zero");
  return duration;
}

double read_number(const YamlNode& node, std::string_view key, std::string_view wanted,
                   bool (*is_allowed)(double)) {
  const Value value = node.is_scalar() ? Value::infer(node.text) : Value();
  const double number = value.is(Value::Kind::number) ? value.as_number() : NAN;
  if (!(std::abs(number) < 1e300) || (is_allowed && !is_allowed(number))) throw wrong_type(node, key, wanted);
  return number;
}

CommandText read_command(const YamlNode& node, std::string_view key) {
  constexpr std::string_view kWanted = "a shell string or a list of arguments";
  CommandText command;
  if (node.is_map()) throw wrong_type(node, key, kWanted);
  if (!trim(node.text).empty()) command.script = node.text;
  for (const YamlEntry& argument : node.entries) {
    if (!argument.node.is_scalar()) {
      throw wrong_type(argument.node, key, "text for each argument (put it in quotes)");
    }
    command.arguments.push_back(argument.node.text);
  }
  if (command.empty()) throw node.place.error(fmt::format("'{}' is empty. It takes {}.", key, kWanted));
  return command;
}

const YamlNode& required(const YamlNode& node, std::string_view section, std::string_view key,
                         std::string_view example) {
  if (const YamlNode* found = given(node, key)) return *found;
  throw node.place.error(fmt::format("'{}' needs '{}', as in {}: {}.", section, key, key, example));
}

}  // namespace onward
