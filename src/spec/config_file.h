#pragma once

#include "spec/config_yaml.h"
#include "spec/launch_spec.h"

namespace onward {

// A YAML or JSON config file in which values can be set at dotted paths, such as optim.lr or layers.0.size.
// It spells each value so that PyYAML, OmegaConf and JSON parsers agree on its type. One thread at a time may
// use it.
class ConfigFile {
 public:
  // Throws if the text is malformed, or is not a map.
  explicit ConfigFile(const BaseConfig& base);

  // Sets a value, and adds any keys that its path lacks. Returns whether the file had the path. Throws if the
  // path leads through a scalar, or beyond the end of a list.
  bool set(std::string_view path, const Value& value);
  // Returns the dotted path of every value, for hints.
  Strings paths() const;
  std::string text() const;

 private:
  const ConfigNode& resolved(const ConfigNode& node) const;
  const ConfigNode* merged_value(const ConfigNode& map, std::string_view key) const;
  ConfigNode* value_of(ConfigNode& map, std::string_view key);

  std::string name_;
  bool is_json_;
  ConfigTree tree_;
};

// Returns the content of {{params_file}}: flat JSON, with numbers that a YAML 1.1 parser reads as numbers
// too.
std::string params_file_text(const Fields& params);

}  // namespace onward
