#pragma once

#include "cli/running/run_flags.h"

namespace onward {

// Loads the spec into `inputs`, and settles which code this start runs: the working tree as it is, a new
// snapshot of it, or the snapshot that the run already has. The paths of `inputs` must be set. It writes
// nothing.
void load_spec_and_code(SpecSource source, const RunFlags& flags, RunInputs& inputs);

}  // namespace onward
