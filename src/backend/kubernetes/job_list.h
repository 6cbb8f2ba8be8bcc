#pragma once

#include "backend/backend_type.h"

namespace onward::kubernetes {

// Asks Kubernetes about the run's live pilots, and waits up to five seconds for each answer. It asks nothing
// if the run has none.
JobListing list_jobs(const RunFolder& run);

}  // namespace onward::kubernetes
