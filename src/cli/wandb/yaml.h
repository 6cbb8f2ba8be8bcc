#pragma once

#include <string>
#include <string_view>

#include "base/text.h"
#include "spec/yaml.h"

// Reads a W&B sweep file's values as W&B does, and spells values for a spec.
namespace onward {

// The ways in which a spec differs from the sweep that it was made from.
struct SweepNotes {
  Strings lines;

  // Adds a sentence about the line of `node`.
  void add(const YamlNode& node, std::string_view text);
  // Adds a sentence for each key of `map` that is not one of the space-separated `known`.
  void add_other_keys(const YamlNode& map, std::string_view known);
};

// Returns the value that W&B's agent gives a script. W&B reads YAML 1.1, in which `yes` is true and `1_000`
// is a number. Truth values and numbers get Python's spellings.
Value sweep_value(const YamlNode& node, SweepNotes& notes);

// Returns the finite number under `key`. It throws if there is none, and no `fallback` either.
double sweep_number(const YamlNode& map, std::string_view key, std::optional<double> fallback = {});

// Returns YAML on one line, which a spec reads as the same text or value.
std::string yaml_text(std::string_view text);
std::string yaml_value(const Value& value);

// Returns text in which Onward finds no placeholder, and which it renders as `text`.
std::string escape_placeholders(std::string_view text);

}  // namespace onward
