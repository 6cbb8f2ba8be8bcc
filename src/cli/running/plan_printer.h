#pragma once

#include "cli/output.h"
#include "run/plan_preview.h"

namespace onward {

// Prints the output of `onward plan`. The trials go to standard output, and the notes to standard error.
void print_plan(const RunPlan& plan, const PlanPreview& preview, Format format);

}  // namespace onward
