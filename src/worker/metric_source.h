#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "os/file_system.h"
#include "spec/launch_spec.h"
#include "store/layout.h"

namespace onward {

// The part of one report from a running trial that a worker acts on. All other metrics are read later, by
// the analysis.
struct LiveSample {
  uint32_t rank = 0;
  std::optional<int64_t> step;
  std::optional<double> score;            // the objective of ASHA or PBT
  std::optional<std::string> checkpoint;  // the path of a checkpoint that the trial says is complete
  bool is_collected = false;              // it comes from `collect` or a `regex`, and not from ONWARD_METRICS
};

// Supplies the samples of one attempt while it runs. Only the worker's main thread may call read(), but
// another thread may call sync() at the same time.
class MetricSource {
 public:
  using Sink = std::function<void(const LiveSample&)>;

  virtual ~MetricSource() = default;

  // Passes the samples that are new since the last call to `sink`, in each rank's own order. It may leave
  // some for the next call, unless the attempt `is_over`.
  virtual void read(bool is_over, const Sink& sink) = 0;
  // Makes the samples that the trial has written so far survive a power cut.
  virtual void sync() const = 0;
};

// Returns the sources of an attempt with `world_size` ranks that starts at `start_step`. `disk` and
// `launch_spec` must outlive them.
std::vector<std::unique_ptr<MetricSource>> open_metric_sources(os::FileSystem& disk,
                                                               const LaunchSpec& launch_spec,
                                                               const AttemptFiles& files, uint32_t world_size,
                                                               int64_t start_step);

}  // namespace onward
