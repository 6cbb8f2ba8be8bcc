#pragma once

#include <map>
#include <optional>

#include "formats/record.h"

namespace onward {

// What a device did not say is absent.
struct GpuSample {
  std::optional<double> time_s;
  std::optional<double> memory_used_bytes;
  std::optional<double> utilization_percent;
  std::optional<double> power_w;
  std::optional<double> energy_j;
};

// Folds the samples of some devices into the gpu_* metrics. docs/analysis.md defines them.
class GpuUse {
 public:
  void add(const std::string& device, const GpuSample& sample);
  // A line of an attempt's gpu.jsonl.
  void add_telemetry(const json::Node& line);
  void add_throttling(std::string_view reason);

  void report(Record& record) const;

 private:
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
