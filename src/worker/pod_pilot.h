#pragma once

#include "base/units.h"
#include "store/layout.h"

namespace onward {

// What a Job's manifest tells its pods.
struct PodArguments {
  std::string name;  // of the worker
  std::string job;
  uint32_t nodes = 1;
  Duration max_idle{};
  uint32_t gpus = 0;
};

// Is the main function of a pod, and returns its exit code. The first pod of a Job is the pilot, and reports
// once all the others have started. Each of those follows one attempt after another.
int run_as_pod(const RunLayout& layout, const PodArguments& arguments);

}  // namespace onward
