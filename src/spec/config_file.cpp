#include "spec/config_file.h"

#include <cmath>

#include "base/error.h"

namespace onward {
namespace {

using NodeKind = ConfigNode::Kind;

// The three differ in how they spell a number that is not finite. Strict JSON has only text for it.
enum class Syntax : uint8_t { yaml, python_json, strict_json };

// PyYAML takes 1e-5 and 1.0e5 for text. It needs both a point and the exponent's sign.
std::string portable_number(const Value& value, Syntax syntax) {
  if (const double number = value.as_number(); !std::isfinite(number)) {
    if (syntax == Syntax::strict_json) return value.to_json();
    if (syntax == Syntax::python_json) {
      return std::isnan(number) ? "NaN" : number > 0 ? "Infinity" : "-Infinity";
    }
    return std::isnan(number) ? ".nan" : number > 0 ? ".inf" : "-.inf";
  }
  std::string text = value.to_json();
  const size_t exponent = text.find_first_of("eE");
  if (exponent == std::string::npos) return text;
  if (is_digit(text[exponent + 1])) text.insert(exponent + 1, "+");
  return contains(text, ".") ? text : text.insert(exponent, ".0");
}

ConfigNode key_node(std::string_view key) { return {.text = std::string(key), .is_quoted = true}; }

ConfigNode node_of(const Value& value, Syntax syntax) {
  if (value.is(Value::Kind::text)) return {.text = value.spelling(), .is_quoted = true};
  if (value.is(Value::Kind::number)) return {.text = portable_number(value, syntax)};
  if (!value.is(Value::Kind::list) && !value.is(Value::Kind::map)) return {.text = value.canonical()};
  ConfigNode node{value.is(Value::Kind::map) ? NodeKind::map : NodeKind::list};
  for (const Field& child : value.children()) {
    if (node.kind == NodeKind::map) node.children.push_back(key_node(child.name));
    node.children.push_back(node_of(child.value, syntax));
  }
  return node;
}

void write_as_json(const ConfigNode& node, json::Writer& out) {
  if (node.kind == NodeKind::scalar) {
    node.is_quoted ? out.string(node.text) : out.raw(node.text);
    return;
  }
  node.kind == NodeKind::map ? out.begin_object() : out.begin_array();
  for (const ConfigNode& child : node.children) write_as_json(child, out);
  node.kind == NodeKind::map ? out.end_object() : out.end_array();
}

std::string as_json_line(const ConfigNode& node) {
  std::string text;
  json::Writer out(text);
  write_as_json(node, out);
  return text + "\n";
}

bool is_null(const ConfigNode& node) {
  return node.kind == NodeKind::scalar && !node.is_quoted && node.tag.empty() &&
         (node.text.empty() || is_one_of(node.text, "~ null Null NULL"));
}

// Returns the position of a key's value among the map's children, or 0.
size_t position_of_value(const ConfigNode& map, std::string_view key) {
  for (size_t i = 0; i + 1 < map.children.size(); i += 2) {
    if (map.children[i].kind == NodeKind::scalar && map.children[i].text == key) return i + 1;
  }
  return 0;
}

const ConfigNode* find_anchor(const ConfigNode& node, const std::string& anchor) {
  if (node.anchor == anchor) return &node;
  for (const ConfigNode& child : node.children) {
    if (const ConfigNode* found = find_anchor(child, anchor)) return found;
  }
  return nullptr;
}

ConfigNode without_anchor(ConfigNode node) {
  node.anchor.clear();
  return node;
}

void add_paths(const ConfigNode& map, const std::string& prefix, Strings& paths) {
  for (size_t i = 0; map.kind == NodeKind::map && i + 1 < map.children.size(); i += 2) {
    paths.push_back(prefix + map.children[i].text);
    add_paths(map.children[i + 1], prefix + map.children[i].text + ".", paths);
  }
}

}  // namespace

ConfigFile::ConfigFile(const BaseConfig& base) : name_(base.name), is_json_(base.is_json()) {
  if (is_json_) {
    json::Document document;
    const json::Node* root = document.parse(base.text);
    if (!root) {
      throw bad_input(
          "{0} is not valid JSON, which allows no comments and no trailing commas. 'python -m json.tool {0}' "
          "names the line.",
          name_);
    }
    tree_.root = node_of(Value::from_json(*root), Syntax::python_json);
  } else {
    tree_ = parse_config_yaml(base.text, name_);
  }
  if (is_null(tree_.root)) tree_ = {};
  if (tree_.root.kind != NodeKind::map) throw bad_input("{} is not a map of keys.", name_);
}

const ConfigNode& ConfigFile::resolved(const ConfigNode& node) const {
  if (node.kind != NodeKind::alias) return node;
  const ConfigNode* edited = find_anchor(tree_.root, node.text);
  return edited ? *edited : tree_.anchored.at(node.text);
}

// Returns the value that `map` gets for a key from its merge key, <<.
const ConfigNode* ConfigFile::merged_value(const ConfigNode& map, std::string_view key) const {
  const size_t position = position_of_value(map, "<<");
  if (position == 0) return nullptr;
  const ConfigNode& merged = resolved(map.children[position]);
  for (const ConfigNode& item :
       merged.kind == NodeKind::list ? std::span(merged.children) : std::span(&merged, 1)) {
    const ConfigNode& source = resolved(item);
    if (const size_t own = position_of_value(source, key)) return &source.children[own];
    if (const ConfigNode* inherited = merged_value(source, key)) return inherited;
  }
  return nullptr;
}

// A merged value is first copied into the map, so that an edit changes it only there.
ConfigNode* ConfigFile::value_of(ConfigNode& map, std::string_view key) {
  if (const size_t position = position_of_value(map, key)) return &map.children[position];
  const ConfigNode* merged = merged_value(map, key);
  if (!merged) return nullptr;
  map.children.insert(map.children.end(), {key_node(key), without_anchor(*merged)});
  return &map.children.back();
}

bool ConfigFile::set(std::string_view path, const Value& value) {
  bool had_path = true;
  ConfigNode* node = &tree_.root;
  for (size_t start = 0; start <= path.size();) {
    const std::string_view parent = path.substr(0, std::max<size_t>(start, 1) - 1);
    if (node->kind == NodeKind::alias) *node = without_anchor(resolved(*node));
    if (is_null(*node)) node->kind = NodeKind::map;
    if (node->kind == NodeKind::scalar) {
      throw bad_input("'{}' cannot be set, because in {} '{}' is a value and has no keys.", path, name_,
                      parent);
    }
    // A key may have dots of its own.
    const std::string_view rest = path.substr(start);
    const bool is_one_key = node->kind == NodeKind::map && position_of_value(*node, rest) > 0;
    const std::string_view key = is_one_key ? rest : rest.substr(0, rest.find('.'));
    start += key.size() + 1;
    if (node->kind == NodeKind::list) {
      const auto index = static_cast<size_t>(parse_integer(key).value_or(-1));
      if (index >= node->children.size()) {
        throw bad_input("'{}' cannot be set, because in {} '{}' is a list of {}, which are numbered from 0.",
                        path, name_, parent, count_of(node->children.size(), "item"));
      }
      node = &node->children[index];
    } else if (ConfigNode* found = value_of(*node, key)) {
      node = found;
    } else {
      had_path = false;
      node->children.insert(node->children.end(), {key_node(key), {}});
      node = &node->children.back();
    }
  }
  // The anchor stays, so that its aliases get the new value, as they would after an edit by hand.
  ConfigNode replacement = node_of(value, is_json_ ? Syntax::python_json : Syntax::yaml);
  replacement.anchor = node->anchor;
  *node = std::move(replacement);
  return had_path;
}

Strings ConfigFile::paths() const {
  Strings paths;
  add_paths(tree_.root, "", paths);
  return paths;
}

std::string ConfigFile::text() const {
  return is_json_ ? as_json_line(tree_.root) : write_config_yaml(tree_);
}

std::string params_file_text(const Fields& params) {
  return as_json_line(node_of(Value::map(params), Syntax::strict_json));
}

}  // namespace onward
