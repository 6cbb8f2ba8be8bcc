#pragma once

#include <set>
#include <span>

#include "spec/launch_spec.h"
#include "store/layout.h"
#include "worker/output_capture.h"

namespace onward {

// Watches a running command: saves samples of its processes, and notices when it stalls.
class ProcessMonitor {
 public:
  // `captures` are those of the first ranks. Any others are on other nodes.
  ProcessMonitor(const LaunchSpec& launch_spec, AttemptFiles files, std::span<const OutputCapture> captures,
                 uint32_t world_size, std::set<int> spared);

  // Call it at due(), and only after copying any output that waits: our own delay is not the trial's silence.
  void look(Instant now);
  Instant due() const { return std::min(next_sample_, next_stall_check_); }
  bool has_stalled() const { return has_stalled_; }

 private:
  void sample();
  void check_for_stall(Instant now);

  const LaunchSpec& launch_spec_;
  AttemptFiles files_;
  std::span<const OutputCapture> captures_;
  uint32_t world_size_;
  std::set<int> spared_;
  Duration reaped_before_;
  os::Fd samples_;
  Instant next_sample_;
  Instant next_stall_check_ = kNever;
  Instant last_sign_of_life_;
  uint64_t bytes_seen_ = 0;
  bool has_stalled_ = false;
};

}  // namespace onward
