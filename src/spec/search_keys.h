#pragma once

#include "spec/key.h"
#include "spec/tuning.h"

namespace onward {

// The type of the key `search`.
ValueType<Search> search_type();
// The type of a map from parameters to their ranges, as in `search.space` and `pbt.mutate`.
ValueType<Space> space_type();

}  // namespace onward
