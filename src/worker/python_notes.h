#pragma once

#include "model/attempt_result.h"
#include "spec/launch_spec.h"
#include "store/layout.h"

namespace onward {

// Adds to the result of an attempt that has ended the warnings of Onward's Python package, or a note that
// the `trainer`'s callback never ran.
void add_python_notes(const LaunchSpec& launch_spec, const AttemptFiles& files, AttemptResult& result);

}  // namespace onward
