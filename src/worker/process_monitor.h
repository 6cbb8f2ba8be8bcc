#pragma once

#include <set>
#include <span>

#include "spec/launch_spec.h"
#include "store/layout.h"
#include "worker/output_capture.h"

namespace onward {

// Watches a running command. It appends the CPU time and memory of its processes to the telemetry file, and
// detects when the command has written no output and no metric for its `stall_timeout`. It also keeps the
// attempt's files up to date between the hosts of NFS. Only the worker's main thread may call it.
class ProcessMonitor {
 public:
  // `captures` are those of this node's ranks; the output of other nodes is measured by its files. The
  // `excluded` children are not part of the command. `launch_spec` and `captures` must outlive the monitor.
  ProcessMonitor(const LaunchSpec& launch_spec, AttemptFiles files, std::span<const OutputCapture> captures,
                 uint32_t world_size, std::set<int> excluded);

  // Takes a sample and checks for a stall, if either is due. Copy waiting output first, so that a delay in
  // the worker is not taken for silence of the trial.
  void poll(Instant now);
  Instant due() const { return std::min({next_sample_, next_stall_check_, next_import_check_}); }
  bool has_stalled() const { return has_stalled_; }
  // Estimates how long a Python command took to import its modules. It is 0 for any other.
  Duration import_time() const { return import_time_; }

 private:
  void sample();
  void refresh_files(Instant now);
  void check_imports(Instant now);
  void check_for_stall(Instant now);

  const LaunchSpec& launch_spec_;
  AttemptFiles files_;
  std::span<const OutputCapture> captures_;
  uint32_t world_size_;
  std::set<int> excluded_;
  Duration reaped_before_;
  os::Fd samples_;
  Instant next_sample_;
  Instant next_stall_check_ = kNever;
  Instant last_output_at_;
  Instant began_ = last_output_at_;
  Instant next_import_check_ = kNever;
  Instant refreshed_at_ = began_;
  Duration import_time_{};
  int64_t reads_seen_ = 0;
  uint64_t bytes_seen_ = 0;
  bool has_stalled_ = false;
};

}  // namespace onward
