#pragma once

#include "spec/key.h"
#include "tuning/samplers/space.h"

namespace onward {

// The type of a map from parameters to their ranges, as in `search.space` and `pbt.mutate`.
ValueType<Space> space_type();

// Adds each `when` to the space that was read from `node`. Throws if one uses a name that is not `known`, or
// depends on itself.
void read_conditions(const YamlNode& node, Space& space, const Strings& known);

}  // namespace onward
