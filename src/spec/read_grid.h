#pragma once

#include <vector>

#include "spec/spec.h"
#include "spec/tables.h"

namespace onward {

// Reads `params`, `matrix`, `table`, `include`, and the names under `computed`.
Grid read_parameters(const YamlNode& scenario, Tables& tables, Strings& notes);

// Expressions come second, because they may name the parameters of any scenario: `known`.
void read_computed(const YamlNode& scenario, const Strings& known, Grid& grid);
std::vector<Rule> read_rules(const YamlNode& scenario, std::string_view key, const Strings& known);

// Every value that the spec lists for a parameter.
std::vector<const Value*> listed_values(const Grid& grid, std::string_view name);

}  // namespace onward
