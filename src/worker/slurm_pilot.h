#pragma once

#include "base/units.h"
#include "store/layout.h"

// The main functions of the processes in a Slurm job. Each returns an exit code, and throws outside a job.
namespace onward {

// What the batch script tells a pilot.
struct PilotArguments {
  std::string name;
  Instant job_start;
  std::chrono::seconds limit;  // 0 for the job's own
  uint32_t gpus = 0;
};

int run_as_pilot(const RunLayout& layout, const PilotArguments& pilot, Duration max_idle);
int run_as_shared_job(const RunLayout& layout, const PilotArguments& first, Duration max_idle);
int run_as_slot(const RunLayout& layout, const PilotArguments& pilot, const std::string& first);
int run_as_follower(const RunLayout& layout, const AttemptFiles& files);

}  // namespace onward
