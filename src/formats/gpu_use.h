#pragma once

#include <map>
#include <optional>

#include "formats/record.h"

namespace onward {

// One measurement of one GPU. What the device did not report is absent.
struct GpuSample {
  std::optional<double> time_s;
  std::optional<double> memory_used_bytes;
  std::optional<double> utilization_percent;
  std::optional<double> power_w;
  std::optional<double> energy_j;  // a counter that only grows
};

// Accumulates the samples of one trial's GPUs, and computes the gpu_* metrics that docs/metrics.md defines.
// Each device's samples must be added in order of time. One thread may use it at a time.
class GpuUse {
 public:
  void add(const std::string& device, const GpuSample& sample);
  // Adds one line of an attempt's gpu.jsonl.
  void add_telemetry(const json::Node& line);
  // Records a reason for which a GPU slowed down. Harmless reasons, such as idling, are ignored.
  void add_throttling(std::string_view reason);

  // Adds the metrics and the throttling reasons to `record`. A metric that cannot be known is left out.
  void report(Record& record) const;

 private:
  // The samples of one GPU so far.
  struct Device {
    std::vector<double> memory_bytes;
    std::vector<double> energy_counter_j;
    std::optional<GpuSample> last_with_power;
    std::optional<double> integrated_j;
  };

  bool has_missed_trial() const;

  std::map<std::string, Device> devices_;
  bool is_telemetry_ = false;
  double utilization_sum_ = 0;
  uint64_t utilization_samples_ = 0;
  Strings throttling_;
};

}  // namespace onward
