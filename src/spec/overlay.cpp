#include "spec/overlay.h"

#include "base/text.h"
#include "spec/keys.h"

namespace onward {
namespace {

YamlNode& child(YamlNode& map, std::string_view key, const SourceLocation& place) {
  if (!map.is_map()) map = {.kind = YamlNode::Kind::map, .place = place};
  if (YamlNode* existing = map.find(key)) return *existing;
  return map.entries.edit().emplace_back(YamlEntry{std::string(key), place, {.place = place}}).node;
}

void forget_parameter(YamlNode& root, std::string_view name, std::string_view except_section) {
  for (YamlEntry& section : root.entries.edit()) {
    if (defines_parameters(section.key) && section.key != except_section) section.node.erase(name);
  }
}

// Wherever the spec or a scenario defines the parameter, makes it a constant, or an axis if `value` is a
// list.
bool set_parameter(YamlNode& root, std::string_view name, const YamlNode& value) {
  std::string section;
  for (const YamlEntry& entry : root.entries) {
    if (defines_parameters(entry.key) && entry.node.find(name)) section = entry.key;
  }
  bool found = !section.empty();
  if (found) {
    if (section != "matrix") section = value.is_list() ? "matrix" : "params";
    forget_parameter(root, name, section);
    child(child(root, section, value.place), name, value.place) = value;
  }
  if (YamlNode* scenarios = root.find("scenarios")) {
    for (YamlEntry& scenario : scenarios->entries.edit()) {
      found = set_parameter(scenario.node, name, value) || found;
    }
  }
  return found;
}

void set_path(YamlNode& root, std::string_view path, const YamlNode& value) {
  YamlNode* node = &root;
  for (size_t dot = 0; (dot = path.find('.')) != std::string_view::npos;) {
    const std::string_view key = path.substr(0, dot);
    path.remove_prefix(dot + 1);
    const bool holds_parameters = defines_parameters(key);
    if (holds_parameters) forget_parameter(*node, path, key);
    node = &child(*node, key, value.place);
    if (holds_parameters) break;  // the rest is a name, which may hold dots
  }
  child(*node, path, value.place) = value;
}

// So that a scenario takes the base's.
void unset_path(YamlNode& node, std::string_view path) {
  const size_t dot = path.find('.');
  const std::string_view key = path.substr(0, dot);
  if (dot == std::string_view::npos) return node.erase(key);
  if (defines_parameters(key)) return forget_parameter(node, path.substr(dot + 1), "");
  if (YamlNode* inner = node.find(key)) unset_path(*inner, path.substr(dot + 1));
}

void merge(YamlNode& base, const YamlNode& over) {
  for (const YamlEntry& entry : over.entries) {
    YamlNode& target = child(base, entry.key, entry.place);
    if (target.is_map() && entry.node.is_map()) {
      merge(target, entry.node);
    } else {
      target = entry.node;
    }
  }
}

// Returns whether the first release had this key. A newer key gives way to a parameter of the same name, so
// that adding a key never changes what a user's --set means.
bool is_original_key(std::string_view key) {
  return is_one_of(
      key,
      "command setup before after env params matrix table computed include exclude skip_if repeat warmup "
      "seed identity resources timeout stall_timeout grace retries oom classify telemetry metrics collect "
      "derive steps checkpoints resume_args objective search asha pbt scenarios parallel on_finish backend "
      "slurm");
}

YamlNode yaml_of(const Value& value, const SourceLocation& place) {
  if (!value.is(Value::Kind::list) && !value.is(Value::Kind::map)) {
    return {.plain = !value.is(Value::Kind::text), .text = value.spelling(), .place = place};
  }
  YamlNode node{.kind = value.is(Value::Kind::map) ? YamlNode::Kind::map : YamlNode::Kind::list,
                .place = place};
  for (const Field& child : value.children()) {
    node.entries.edit().push_back({child.name, place, yaml_of(child.value, place)});
  }
  return node;
}

}  // namespace

void set_key(YamlNode& map, std::string_view key, const Value& value, const SourceLocation& place) {
  map.erase(key);
  map.entries.edit().push_back({std::string(key), place, yaml_of(value, place)});
}

void apply_override(YamlNode& root, const std::string& assignment) {
  const size_t equals = assignment.find('=');
  std::string_view key = trim(std::string_view(assignment).substr(0, equals));
  if (equals == std::string::npos || key.empty()) {
    throw bad_input("--set takes KEY=VALUE, as in --set repeat=5, not '{}'.", assignment);
  }
  SourceText source{"--set " + std::string(key), assignment.substr(equals + 1), false};
  const std::string_view text = trim(source.text);
  const bool is_yaml = !text.empty() && !text.starts_with("{{") && contains("[{'\"", text.substr(0, 1));
  // Anything else is one plain value, so that a '#' or a ': ' in it is not YAML's.
  const YamlNode value =
      is_yaml ? parse_yaml(source)
              : YamlNode{.text = std::string(text), .place = {std::make_shared<SourceText>(source)}};
  if (YamlNode trial_run = root; is_original_key(key) && set_parameter(trial_run, key, value)) {
    throw bad_input(
        "--set {0}: '{0}' is both a parameter and a key of the spec. For the parameter, write --set "
        "params.{0}=... or --set matrix.{0}=[...]; for the key, write --set .{0}=...",
        key);
  }
  if (!is_original_key(key.substr(0, key.find('.'))) && set_parameter(root, key, value)) return;
  if (key.starts_with('.')) key.remove_prefix(1);
  set_path(root, key, value);
  if (YamlNode* scenarios = root.find("scenarios")) {
    for (YamlEntry& scenario : scenarios->entries.edit()) unset_path(scenario.node, key);
  }
}

YamlNode merge_scenario(const YamlNode& base, const YamlNode& scenario) {
  YamlNode merged{.kind = YamlNode::Kind::map, .place = scenario.place};
  for (const YamlEntry& entry : base.entries) {
    if (entry.key != "scenarios") merged.entries.edit().push_back(entry);
  }
  for (const YamlEntry& section : scenario.entries) {
    if (!defines_parameters(section.key)) continue;
    for (const YamlEntry& parameter : section.node.entries) {
      forget_parameter(merged, parameter.key, section.key);
    }
  }
  merge(merged, scenario);
  return merged;
}

}  // namespace onward
