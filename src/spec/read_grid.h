#pragma once

#include <vector>

#include "spec/spec.h"
#include "spec/tables.h"

namespace onward {

// What scenarios inherit, by the identity of its entries in the YAML, so that it is read and held once.
struct InheritedLists {
  std::map<const void*, SharedVector<Value>> axes;
  std::map<std::pair<std::string, const void*>, Rules> rules;  // also by their key
};

// Reads `params`, `matrix`, `table`, `include`, and the names under `computed`.
Grid read_parameters(const YamlNode& scenario, Tables& tables, InheritedLists& inherited, Strings& notes);

// Expressions come second, because they may name the parameters of any scenario: `known`.
void read_computed(const YamlNode& scenario, const Strings& known, Grid& grid);
Rules read_rules(const YamlNode& scenario, const std::string& key, const Strings& known,
                 InheritedLists& inherited);

// Every value that the spec lists for a parameter.
std::vector<const Value*> listed_values(const Grid& grid, std::string_view name);

}  // namespace onward
