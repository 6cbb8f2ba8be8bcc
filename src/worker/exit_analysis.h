#pragma once

#include <functional>

#include "model/attempt_result.h"
#include "model/capacity.h"
#include "spec/launch_spec.h"
#include "store/layout.h"
#include "worker/output_capture.h"
#include "worker/process_tree.h"

// Works out why an attempt ended, from its exit statuses, logs and metrics. This happens only after its
// processes are gone, so that the reading never slows a trial.
namespace onward {

// A blame score says how likely a rank is to have caused a failure, and not only to have noticed it. This is
// the score of a rank whose own log or signal shows that it was the cause.
constexpr uint32_t kMaxBlameScore = 5;

// What the ranks of one node left behind when their command ended.
struct AttemptOutput {
  const LaunchSpec& launch_spec;
  const AttemptFiles& files;
  std::span<const OutputCapture> captures;  // each rank's stdout, and then its stderr
  std::span<const RankExit> exits;
  std::string memory_breach;          // the evidence to give if it exceeded its memory limit
  bool kernel_killed_nearby = false;  // the kernel killed some process of the worker's cgroup for memory
  uint32_t first_rank = 0;            // this node's first rank; `captures` and `exits` count from it
  uint32_t world_size = 1;
  std::string gpu_fault;  // the sign, if there is one, that one of its GPUs is broken
};

// Reports the processes that SIGKILL did not end. They still hold the attempt's GPUs, which therefore go in
// `result.failing_gpus`. Returns the sign of that fault, or an empty string if there is none.
std::string report_stuck(const std::vector<int>& pids, const Allocation& allocation, AttemptResult& result);

// Fills in the `declared` status, `cause`, `evidence` and notes of `result`, and calls `poll_coordinator` now
// and then during a long read. Returns this node's blame score, which is above kMaxBlameScore if the outcome
// is certain, as after a timeout.
uint32_t analyze_exit(const AttemptOutput& output, AttemptResult& result,
                      const std::function<void()>& poll_coordinator);

// Returns the evidence for a hook that failed or was killed. `log` is the path of the file with its output.
std::string explain_hook(const LaunchSpec& launch_spec, const AttemptResult& ending, const std::string& log);

}  // namespace onward
