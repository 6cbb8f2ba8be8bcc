#pragma once

#include "core/facts.h"

namespace onward {

// A wish that what is running should end.
struct Urge {
  KillReason reason = KillReason::none;
  bool force = false;
};

}  // namespace onward
