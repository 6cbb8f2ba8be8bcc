#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "base/units.h"
#include "spec/command.h"
#include "spec/yaml.h"

// Reads YAML nodes as typed values. Each function throws an error that names `key` and shows its line.
namespace onward {

// Returns the value of a key, or null if the key is absent or its value is null.
const YamlNode* given(const YamlNode& map, std::string_view key);
// Returns the value of a key that `section` must have. The error shows `example` as a value.
const YamlNode& required(const YamlNode& node, std::string_view section, std::string_view key,
                         std::string_view example);

// Returns the error "'key' takes `wanted`, not ...".
Error wrong_type(const YamlNode& node, std::string_view key, std::string_view wanted);

const std::vector<YamlEntry>& read_map(const YamlNode& node, std::string_view key);
// Returns a list's items. Any other node counts as a list of one.
std::vector<const YamlNode*> read_items(const YamlNode& node);
std::string read_text(const YamlNode& node, std::string_view key);
// Returns the position of the node's text in `names`.
size_t read_choice(const YamlNode& node, std::string_view key, const Strings& names);
bool read_boolean(const YamlNode& node, std::string_view key);
int64_t read_integer(const YamlNode& node, std::string_view key, int64_t least, int64_t most);
uint32_t read_count(const YamlNode& node, std::string_view key, uint32_t least, uint32_t most);
// `wanted` describes the numbers that `is_allowed` accepts.
double read_number(const YamlNode& node, std::string_view key, std::string_view wanted = "a number",
                   bool (*is_allowed)(double) = nullptr);
Duration read_duration(const YamlNode& node, std::string_view key);
Duration read_positive_duration(const YamlNode& node, std::string_view key);
CommandText read_command(const YamlNode& node, std::string_view key);

// Runs `read`, and gives any error from it the file and line of `node`.
template <class Read>
auto at_node(const YamlNode& node, Read read) {
  try {
    return read();
  } catch (const Error& error) {
    throw node.place.error(error.what());
  }
}

}  // namespace onward
