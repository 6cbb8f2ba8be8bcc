#pragma once

#include "backend/backend_type.h"

namespace onward {

// Asks Slurm about the run's live pilots, and waits up to five seconds for the answer. It asks nothing if the
// run has none.
JobListing list_slurm_jobs(const RunFolder& run);

}  // namespace onward
