#pragma once

#include "run/run_plan.h"

namespace onward {

// Returns the sentences that tell the user what an edit of the spec does to finished work.
Strings describe_edit(const RunPlan& plan);

}  // namespace onward
