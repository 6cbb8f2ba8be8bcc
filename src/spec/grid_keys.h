#pragma once

#include <vector>

#include "spec/key.h"
#include "spec/spec.h"
#include "spec/tables.h"

// The keys that say which cells a scenario has.
namespace onward {

// The lists that scenarios inherit from the base. Each is found by the address of its entries in the YAML, so
// that it is read and held only once.
struct InheritedLists {
  std::map<const void*, SharedVector<Value>> axes;
  std::map<std::string, SharedVector<Value>> ranges;           // These are found by their text.
  std::map<std::pair<std::string, const void*>, Rules> rules;  // These are also found by their key.
};

std::vector<KeyInfo> grid_key_infos();

// Reads `params`, `matrix`, `ranges`, `table`, `include`, `search`, and the names under `computed`.
Grid read_parameters(const YamlNode& scenario, Tables& tables, InheritedLists& inherited, Strings& notes);

// Reads the formulas of `computed`, and `exclude` and `skip_if`. They are read second, because they may name
// the parameters of any scenario.
void read_expressions(const YamlNode& node, const Strings& parameter_names, InheritedLists& inherited,
                      Scenario& scenario);

// Returns every value that the spec lists for a parameter.
std::vector<const Value*> listed_values(const Grid& grid, std::string_view name);

}  // namespace onward
