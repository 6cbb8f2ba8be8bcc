#pragma once

#include "run/run_plan.h"

namespace onward {

// What the edit did to finished work, a sentence a line.
Strings describe_edit(const RunPlan& plan);

}  // namespace onward
