#pragma once

#include <map>
#include <string>
#include <vector>

// Reads and writes the YAML of a trial's config file. Unlike spec/yaml.h it interprets nothing, so that the
// script's own loader finds the same tags, anchors and spellings as in the original. Comments are lost.
namespace onward {

// One node of a config file, as it was written.
struct ConfigNode {
  enum class Kind : uint8_t { scalar, list, map, alias };

  Kind kind = Kind::scalar;
  std::string text;  // A scalar's content, or the anchor that an alias names.
  bool is_quoted = false;
  std::string tag;
  std::string anchor;
  std::vector<ConfigNode> children;  // A map's keys and values alternate.
};

// A parsed config file.
struct ConfigTree {
  ConfigNode root{.kind = ConfigNode::Kind::map};
  std::map<std::string, ConfigNode> anchored;  // Each node with an anchor, as it was before any edit.
};

// Throws an error with `file` and the line if the text is not one YAML document.
ConfigTree parse_config_yaml(const std::string& text, const std::string& file);
std::string write_config_yaml(const ConfigTree& tree);

}  // namespace onward
