#pragma once

#include <functional>

#include "model/attempt_result.h"
#include "spec/launch_spec.h"
#include "store/layout.h"
#include "worker/output_capture.h"
#include "worker/process_tree.h"

// Reads what an attempt left behind for why it ended, once it is over, so that no trial is slowed by it.
namespace onward {

// Of a rank whose own words or signal show that it began a failure.
constexpr uint32_t kMaxBlameScore = 5;

struct AttemptOutput {
  const LaunchSpec& launch_spec;
  const AttemptFiles& files;
  std::span<const OutputCapture> captures;  // each rank's stdout, and then its stderr
  std::span<const RankExit> exits;
  std::string memory_breach;          // if it passed its own limit
  bool kernel_killed_nearby = false;  // for memory, in the cgroup that the worker is in
  uint32_t first_rank = 0;            // of this node's, from which `captures` and `exits` count
  uint32_t world_size = 1;
};

// Fills in `declared`, `cause`, `evidence` and notes. `poll_coordinator` is called now and then during a long
// read. Returns a figure that is highest for the node on which a trial's ending began.
uint32_t analyze_exit(const AttemptOutput& output, AttemptResult& result,
                      const std::function<void()>& poll_coordinator);

// For a hook, whose output is all in one log.
std::string explain_hook(const LaunchSpec& launch_spec, const AttemptResult& how_it_ended,
                         const std::string& log);

}  // namespace onward
