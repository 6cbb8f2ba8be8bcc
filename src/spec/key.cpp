#include "spec/key.h"

#include <algorithm>

#include "base/suggest.h"

namespace onward {

NodeType node_type(std::string schema) {
  return {std::move(schema), [](const YamlNode& node, std::string_view) -> const YamlNode& { return node; }};
}

std::string section_schema(const std::vector<KeyInfo>& keys) {
  Strings properties;
  for (const auto& [name, schema, description] : keys) {
    properties.push_back(
        fmt::format("{}: {{description: {}, {}}}", name, Value::text(description).to_json(), schema));
  }
  return fmt::format(R"(type: [object, "null"], additionalProperties: false, properties: {{{}}})",
                     join(properties, ", "));
}

void check_keys(const YamlNode& node, std::string_view section, const std::vector<KeyInfo>& keys) {
  for (const YamlEntry& entry : read_map(node, section)) {
    if (std::ranges::find(keys, entry.key, &KeyInfo::name) != keys.end()) continue;
    Strings names;
    for (const KeyInfo& key : keys) names.push_back(key.name);
    throw entry.place.error(
        fmt::format("unknown key '{}'. {}", entry.key, suggest(entry.key, names, "The keys here are")));
  }
}

}  // namespace onward
