#pragma once

#include "spec/key.h"

namespace onward {

// The type of one entry of `ranges`, such as {from: 1, to: 64, factor: 2}. It is read as the values of an
// axis.
ValueType<std::vector<Value>> range_type();

}  // namespace onward
