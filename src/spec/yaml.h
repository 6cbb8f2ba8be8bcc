#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "base/shared_vector.h"
#include "base/value.h"

namespace onward {

// A spec file, or the flag that stands in for part of one.
struct SourceText {
  std::string name;
  std::string text;
  bool is_file = true;
};

struct SourceLocation {
  std::shared_ptr<const SourceText> source;
  size_t line = 1;

  std::string label() const;  // "spec.yaml:3"
  std::string_view line_text() const;
  // The label, the message, and then the line itself.
  Error error(std::string_view message) const;
};

struct YamlEntry;

// YAML with aliases and merge keys resolved. A list's entries have no keys.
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
  const YamlNode* find(std::string_view key) const;
  YamlNode* find(std::string_view key);
  void erase(std::string_view key);
  Value value() const;
};

struct YamlEntry {
  std::string key;
  SourceLocation place;  // the key's
  YamlNode node;
};

constexpr std::string_view kNoBreakSpaceHint =
    "this line has a no-break space, which is no space to YAML or a shell.";

constexpr size_t kMaxYamlDepth = 32;
constexpr size_t kMaxAliasedNodes = 100'000;

YamlNode parse_yaml(SourceText source);

}  // namespace onward
