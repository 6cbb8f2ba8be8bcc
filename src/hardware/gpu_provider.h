#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/text.h"
#include "model/capacity.h"

namespace onward {

// A GPU, or a partition of one such as a MIG instance, as its vendor's library lists it.
struct GpuDevice {
  uint32_t index = 0;  // as the vendor's variable counts; a MIG instance has its parent's
  std::string uuid;    // empty if the library cannot reach the device
  std::string model;
  bool is_integrated = false;  // it is the graphics of a desktop's or a laptop's processor
};

// A process that is computing on a GPU.
struct GpuProcess {
  uint32_t pid = 0;  // inside a container, this may be the pid on the host
  std::optional<uint64_t> memory_bytes;
};

// Returns the memory that the processes hold together, or nothing if some of it is unknown. It stands in for
// the memory in use where the device's own figure is missing, or counts what is not theirs.
std::optional<uint64_t> memory_held_by(const std::optional<std::vector<GpuProcess>>& processes);

// The state of one GPU at one moment. A value is absent if the device does not support it, or failed to
// report it.
struct GpuReading {
  std::optional<uint64_t> memory_total_bytes;
  std::optional<uint64_t> memory_used_bytes;
  std::optional<uint64_t> utilization_percent;
  std::optional<uint64_t> memory_utilization_percent;
  std::optional<uint64_t> power_mw;
  std::optional<uint64_t> energy_mj;
  std::optional<uint64_t> temperature_c;
  std::optional<uint64_t> sm_clock_mhz;
  std::optional<uint64_t> memory_clock_mhz;
  std::optional<Strings> throttle_reasons;  // named as in the telemetry, such as "power_cap"
  std::optional<uint64_t> uncorrected_ecc_errors;
  std::optional<std::vector<GpuProcess>> processes;
  bool is_lost = false;  // the driver can no longer reach the GPU
};

// Lists and reads the GPUs of one vendor. Any call may hang or crash together with the driver, so only the
// helper processes of gpu_helper.h may create one. It is not thread-safe.
class GpuProvider {
 public:
  virtual ~GpuProvider() = default;

  virtual GpuVendor vendor() const = 0;
  // Returns the devices of this host, whatever variables such as CUDA_VISIBLE_DEVICES say. A partitioned GPU
  // is listed as its partitions.
  virtual const std::vector<GpuDevice>& devices() const = 0;
  // Returns the current state of a device. An unknown UUID is reported as lost if any device is unreachable,
  // because it may be that device's.
  virtual GpuReading read(const std::string& uuid) = 0;
};

// Returns NVIDIA's provider, or else AMD's. If neither starts, it throws their reasons.
std::unique_ptr<GpuProvider> open_gpu_provider();

}  // namespace onward
