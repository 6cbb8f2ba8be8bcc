#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "base/shared_vector.h"
#include "base/value.h"

namespace onward {

// The text of a spec file, or of a flag that stands for part of one.
struct SourceText {
  std::string name;
  std::string text;
  bool is_file = true;
};

// A line of a SourceText, which errors point at.
struct SourceLocation {
  std::shared_ptr<const SourceText> source;
  size_t line = 1;

  std::string label() const;  // "spec.yaml:3"
  std::string_view line_text() const;
  // Returns an error that shows the label, the message, and then the line itself.
  Error error(std::string_view message) const;
};

struct YamlEntry;

// A parsed YAML value, with its aliases and merge keys resolved. A list's entries have empty keys.
struct YamlNode {
  enum class Kind : uint8_t { scalar, list, map };

  Kind kind = Kind::scalar;
  bool plain = true;  // an unquoted scalar, whose spelling gives its type
  std::string text;
  SharedVector<YamlEntry> entries;
  SourceLocation place;

  bool is_scalar() const { return kind == Kind::scalar; }
  bool is_list() const { return kind == Kind::list; }
  bool is_map() const { return kind == Kind::map; }
  bool is_null() const;
  // Returns the value of a map's key, or null.
  const YamlNode* find(std::string_view key) const;
  YamlNode* find(std::string_view key);
  void erase(std::string_view key);
  Value value() const;
};

// One key of a map with its value, or one item of a list.
struct YamlEntry {
  std::string key;
  SourceLocation place;  // the key's
  YamlNode node;
};

constexpr std::string_view kNoBreakSpaceHint =
    "this line has a no-break space, which is no space to YAML or a shell.";

constexpr size_t kMaxYamlDepth = 32;
constexpr size_t kMaxAliasedNodes = 100'000;

// Parses one YAML or JSON document. Throws an error that shows the line, and the likely fix.
YamlNode parse_yaml(SourceText source);

}  // namespace onward
