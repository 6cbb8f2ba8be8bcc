#pragma once

#include "backend/backend_type.h"

namespace onward {

// The back end `kubernetes`, which creates Jobs whose pods each run one trial after another.
BackendType kubernetes_backend_type();

}  // namespace onward
