#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "base/units.h"
#include "spec/command.h"
#include "spec/yaml.h"

// Reads YAML nodes as typed settings. `key` names the setting in errors.
namespace onward {

// Null if the key is absent, or its value is null.
const YamlNode* given(const YamlNode& map, std::string_view key);

Error wrong_type(const YamlNode& node, std::string_view key, std::string_view wanted);

const std::vector<YamlEntry>& read_map(const YamlNode& node, std::string_view key);
// A list's items; anything else is a list of one.
std::vector<const YamlNode*> read_items(const YamlNode& node);
std::string read_text(const YamlNode& node, std::string_view key);
// The position of its text among the space-separated `choices`.
size_t read_choice(const YamlNode& node, std::string_view key, std::string_view choices);
bool read_boolean(const YamlNode& node, std::string_view key);
int64_t read_integer(const YamlNode& node, std::string_view key, int64_t least, int64_t most);
uint32_t read_count(const YamlNode& node, std::string_view key, uint32_t least, uint32_t most);
Duration read_duration(const YamlNode& node, std::string_view key);
Duration read_positive_duration(const YamlNode& node, std::string_view key);
CommandText read_command(const YamlNode& node, std::string_view key);

Error unknown_key(const YamlEntry& entry, const Strings& known);
void check_keys(const YamlNode& node, std::string_view key, const Strings& known);

// Runs `read`, and gives an error from it the place of `node`.
template <class Read>
auto at_node(const YamlNode& node, Read read) {
  try {
    return read();
  } catch (const Error& error) {
    throw node.place.error(error.what());
  }
}

}  // namespace onward
