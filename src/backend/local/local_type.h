#pragma once

#include "backend/backend_type.h"

namespace onward {

// The back end `local`, which runs trials on the machine of `onward run`.
BackendType local_backend_type();

}  // namespace onward
