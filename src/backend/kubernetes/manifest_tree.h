#pragma once

#include <initializer_list>

#include "spec/yaml.h"

// Builds the YAML of a Kubernetes object. A scalar keeps its spelling and its quotes, so that kubectl reads
// what the user wrote as it would in a manifest of theirs, where 0400 is octal.
namespace onward::kubernetes {

using KeyPath = std::initializer_list<std::string_view>;

// Returns the node under these keys, or null.
const YamlNode* node_at(const YamlNode& root, KeyPath path);
// Returns the node under these keys, after making a map of each that is missing.
YamlNode& make_node_at(YamlNode& root, KeyPath path);

// Lays `over` on `base`, much as `kubectl patch` does. Maps merge by key, and null removes a key. Items of a
// list merge if they have the same `mountPath` or else `name`, and are otherwise appended. Other values
// replace.
void merge_manifest(YamlNode& base, const YamlNode& over);

// Parses a part of a manifest that Onward has written itself.
YamlNode parse_manifest(std::string text);
std::string manifest_text(const YamlNode& root);

}  // namespace onward::kubernetes
