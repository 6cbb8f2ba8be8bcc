#pragma once

#include <map>

#include "run/run_plan.h"

// Works out what a plan would launch, for `onward plan`. It starts nothing and writes nothing.
namespace onward {

// The commands that one trial would run. What only a real launch decides, such as a port, stays a
// placeholder.
struct LaunchPreview {
  TrialDef trial;
  std::string why;  // "new", "running", "resume", "retry", "redo" or "extend"
  Strings argv;
  Strings before;
  Strings after;
  Strings service;
};

// What a plan would do.
struct PlanPreview {
  SelectionCounts counts;
  std::vector<LaunchPreview> launches;
  std::map<Shape, std::string> scripts;  // What the back end would submit for each shape of job.
  Strings warnings;
};

// Previews a plan that has been applied to `run`. It lists at most `max_launches` trials.
PlanPreview preview_plan(const RunPlan& plan, const RunFolder& run, size_t max_launches);

}  // namespace onward
