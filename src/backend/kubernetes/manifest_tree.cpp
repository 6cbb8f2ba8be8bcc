#include "backend/kubernetes/manifest_tree.h"

#include <algorithm>

#include "base/text.h"
#include "spec/config_yaml.h"

namespace onward::kubernetes {
namespace {

std::string merge_key_of(const YamlNode& item) {
  const YamlNode* key = item.find("mountPath") ? item.find("mountPath") : item.find("name");
  return key ? key->text : "";
}

ConfigNode as_config(const YamlNode& node) {
  if (node.is_scalar()) return {.text = node.text, .is_quoted = !node.plain};
  ConfigNode config{node.is_map() ? ConfigNode::Kind::map : ConfigNode::Kind::list};
  for (const YamlEntry& entry : node.entries) {
    if (node.is_map()) {
      // kubectl reads YAML 1.1, in which these are no text.
      const bool needs_quotes = is_one_of(lower(entry.key), "y n yes no on off true false null");
      config.children.push_back({.text = entry.key, .is_quoted = needs_quotes});
    }
    config.children.push_back(as_config(entry.node));
  }
  return config;
}

}  // namespace

const YamlNode* node_at(const YamlNode& root, KeyPath path) {
  const YamlNode* node = &root;
  for (const std::string_view key : path) node = node ? node->find(key) : nullptr;
  return node;
}

YamlNode& make_node_at(YamlNode& root, KeyPath path) {
  YamlNode* node = &root;
  for (const std::string_view key : path) {
    YamlNode* child = node->find(key);
    node =
        child
            ? child
            : &node->entries.edit().emplace_back(YamlEntry{std::string(key), {}, {YamlNode::Kind::map}}).node;
  }
  return *node;
}

void merge_manifest(YamlNode& base, const YamlNode& over) {
  if (over.is_scalar() || base.kind != over.kind) base = {over.kind, over.plain, over.text};
  for (const YamlEntry& entry : over.entries) {
    if (over.is_map() && entry.node.is_null()) {
      base.erase(entry.key);
    } else if (over.is_map()) {
      merge_manifest(make_node_at(base, {entry.key}), entry.node);
    } else {
      const std::string key = merge_key_of(entry.node);
      std::vector<YamlEntry>& items = base.entries.edit();
      const auto same = std::ranges::find_if(
          items, [&](const YamlEntry& item) { return !key.empty() && merge_key_of(item.node) == key; });
      merge_manifest((same == items.end() ? items.emplace_back() : *same).node, entry.node);
    }
  }
}

YamlNode parse_manifest(std::string text) { return parse_yaml({"the manifest", std::move(text), false}); }

std::string manifest_text(const YamlNode& root) { return write_config_yaml({as_config(root)}); }

}  // namespace onward::kubernetes
