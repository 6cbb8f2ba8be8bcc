#pragma once

#include "backend/backend_type.h"

namespace onward {

// The back end `slurm`, which submits jobs that each run one trial after another.
BackendType slurm_backend_type();

}  // namespace onward
