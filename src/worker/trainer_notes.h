#pragma once

#include "model/attempt_result.h"
#include "spec/launch_spec.h"
#include "store/layout.h"

namespace onward {

// Adds to the result of an attempt that has ended the warnings of the `trainer`'s callback, or a note that
// the callback never ran. It does nothing if the spec has no `trainer`.
void add_trainer_notes(const LaunchSpec& launch_spec, const AttemptFiles& files, AttemptResult& result);

}  // namespace onward
