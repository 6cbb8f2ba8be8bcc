#pragma once

#include "report/findings.h"

namespace onward {

// What the page loads first, as JSON: all but each trial's details. web/src/types.d.ts describes it.
std::string overview_json(const Findings& findings);

}  // namespace onward
