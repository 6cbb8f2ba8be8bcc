#pragma once

#include <functional>
#include <string>
#include <vector>

#include "spec/nodes.h"

// Each key of a spec is declared once, in a table of Keys beside the code that uses it. The reader, the hints
// for a misspelt key and the JSON Schema all come from those tables.
namespace onward {

// A kind of value that a key can take. spec/value_types.h has the common ones.
template <class T>
struct ValueType {
  std::string schema;  // JSON Schema keywords in YAML's flow style, without the outer braces.
  // Returns the value, or throws an error that names the key and its line.
  std::function<T(const YamlNode& node, std::string_view key)> read;
};

// The type of a key whose own code reads its YAML.
using NodeType = ValueType<const YamlNode&>;
NodeType node_type(std::string schema);

// What users and editors are told about a key.
struct KeyInfo {
  std::string name;
  std::string schema;  // See ValueType::schema.
  std::string description;
};

// Returns the schema of a map that may hold only these keys.
std::string section_schema(const std::vector<KeyInfo>& keys);
// Throws unless `node` is a map that holds only these keys. `section` names it in errors.
void check_keys(const YamlNode& node, std::string_view section, const std::vector<KeyInfo>& keys);

// The keys that are read into one kind of object. A table is immutable, so any thread may use it.
template <class Target>
class Keys {
 public:
  // One key. `store` is the member that takes its value, or a function of the target and the value.
  struct Key {
    template <class T, class Store>
    Key(const std::string& name, const ValueType<T>& type, Store store, std::string description)
        : info{name, type.schema, std::move(description)},
          read([name, parse = type.read, store](const YamlNode& node, Target& target) {
            if constexpr (std::is_member_object_pointer_v<Store>) {
              target.*store = parse(node, name);
            } else {
              std::invoke(store, target, parse(node, name));
            }
          }) {}

    KeyInfo info;
    std::function<void(const YamlNode&, Target&)> read;
  };

  Keys(std::initializer_list<Key> keys) : keys_(keys) {
    for (const Key& key : keys_) infos_.push_back(key.info);
  }

  const std::vector<KeyInfo>& infos() const { return infos_; }
  // Returns the type of a key whose value is a map of these keys.
  NodeType type() const { return node_type(section_schema(infos_)); }

  // Reads a map that may hold only these keys. `section` names it in errors.
  void read_section(const YamlNode& node, std::string_view section, Target& target) const {
    check_keys(node, section, infos_);
    read(node, target);
  }

  // Reads those of these keys that `map` gives, in the order of the table. A null value counts as absent.
  void read(const YamlNode& map, Target& target) const {
    for (const Key& key : keys_) {
      if (const YamlNode* value = given(map, key.info.name)) key.read(*value, target);
    }
  }

  // Does the same, but in the order of the file.
  void read_in_file_order(const YamlNode& map, Target& target) const {
    for (const YamlEntry& entry : map.entries) {
      for (const Key& key : keys_) {
        if (key.info.name == entry.key && !entry.node.is_null()) key.read(entry.node, target);
      }
    }
  }

 private:
  std::vector<Key> keys_;
  std::vector<KeyInfo> infos_;
};

}  // namespace onward
