#pragma once

#include "base/value.h"

namespace onward {

// For editors only: the readers beside this file decide what a spec may hold. tests/e2e/test_schema.py keeps
// the two in step.
Value json_schema();

}  // namespace onward
