#include "cli/wandb/yaml.h"

#include <cmath>

#include "base/number.h"
#include "base/pattern.h"
#include "base/suggest.h"
#include "spec/nodes.h"

namespace onward {
namespace {

Value plain_sweep_value(const std::string& text) {
  if (is_one_of(text, "true True TRUE yes Yes YES on On ON")) return Value::infer("True");
  if (is_one_of(text, "false False FALSE no No NO off Off OFF")) return Value::infer("False");
  const std::string digits = replace_all(text, "_", "");
  if (text.starts_with('_') || !spells_number(digits)) return Value::infer(text);
  const double number = number_value(digits);
  // A whole number keeps its spelling, so 1.0 stays a float and a long integer keeps its digits.
  static const Pattern whole(R"(^-?[0-9]+(\.0)?$)");
  return whole.is_in(digits) ? Value::infer(digits) : Value::number(number);
}

}  // namespace

void SweepNotes::add(const YamlNode& node, std::string_view text) {
  lines.push_back(fmt::format("{}: {}", node.place.label(), text));
}

void SweepNotes::add_other_keys(const YamlNode& map, std::string_view known) {
  for (const YamlEntry& entry : map.entries) {
    if (is_one_of(entry.key, known)) continue;
    const std::optional<std::string> meant = nearest(entry.key, words_of(known));
    lines.push_back(fmt::format("{}: '{}' is not carried over.{}", entry.place.label(), entry.key,
                                meant ? " Did you mean '" + *meant + "'?" : ""));
  }
}

Value sweep_value(const YamlNode& node, SweepNotes& notes) {
  if (node.is_scalar()) {
    static const Pattern other_base(R"(^[-+]?(0[0-7_]+|0b[01_]+|[1-9][0-9]*(:[0-5]?[0-9])+)$)");
    if (node.plain && other_base.is_in(node.text)) {
      notes.add(node,
                fmt::format("{} stays text, but W&B reads it as a number in base 2, 8 or 60.", node.text));
    }
    if (is_one_of(node.text, "NaN Infinity -Infinity")) {
      notes.add(node, fmt::format("the script gets the text '{}' as a number.", node.text));
    }
    return node.plain ? plain_sweep_value(node.text) : Value::text(node.text);
  }
  Fields fields;
  std::vector<Value> items;
  for (const YamlEntry& entry : node.entries) {
    items.push_back(sweep_value(entry.node, notes));
    fields.push_back({entry.key, items.back()});
  }
  return node.is_map() ? Value::map(std::move(fields)) : Value::list(std::move(items));
}

double sweep_number(const YamlNode& map, std::string_view key, std::optional<double> fallback) {
  const YamlNode* node = given(map, key);
  if (!node && fallback) return *fallback;
  if (!node) throw map.place.error(fmt::format("'{}' is missing here.", key));
  const Value value = plain_sweep_value(node->text);
  if (!value.is(Value::Kind::number) || !std::isfinite(value.as_number())) {
    throw wrong_type(*node, key, "a number");
  }
  return value.as_number();
}

std::string yaml_text(std::string_view text) {
  const auto is_plain = [](char c) { return is_name_char(c) || contains("./-", {&c, 1}); };
  if (!text.empty() && is_letter(text.front()) && std::ranges::all_of(text, is_plain) &&
      !is_one_of(lower(text), "true false null yes no on off")) {
    return std::string(text);
  }
  // JSON leaves these characters as they are, but YAML refuses them or takes them for line breaks.
  std::string quoted = replace_all(Value::text(text).to_json(), "\x7f", "\\x7f");
  for (int code = 0x80; code <= 0xa0; ++code) {
    quoted = replace_all(quoted, std::string{'\xc2', static_cast<char>(code)}, fmt::format("\\x{:x}", code));
  }
  return replace_all(replace_all(quoted, "\u2028", "\\L"), "\u2029", "\\P");
}

std::string yaml_value(const Value& value) {
  if (value.is(Value::Kind::text)) return yaml_text(value.spelling());
  if (value.is(Value::Kind::null)) return "null";
  const bool is_map = value.is(Value::Kind::map);
  if (!is_map && !value.is(Value::Kind::list)) return value.spelling();
  Strings parts;
  for (const Field& child : value.children()) {
    parts.push_back((is_map ? yaml_text(child.name) + ": " : "") + yaml_value(child.value));
  }
  return is_map ? "{" + join(parts, ", ") + "}" : "[" + join(parts, ", ") + "]";
}

std::string escape_placeholders(std::string_view text) { return replace_all(text, "{{", "{{{{"); }

}  // namespace onward
