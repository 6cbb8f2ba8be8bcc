#pragma once

#include "spec/key.h"
#include "spec/spec.h"

namespace onward {

// The type of the key `search`.
ValueType<Search> search_type();
// Reads the conditions of a grid's search and checks its `start`, once all of the grid's parameters are
// known.
void finish_search(const YamlNode& node, const Grid& grid, Search& search);

// Returns the parameter of the scenario's `method: largest`, or "" if it has none.
std::string parameter_to_maximize(const YamlNode& scenario);

}  // namespace onward
