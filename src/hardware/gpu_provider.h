#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/text.h"

namespace onward {

// A GPU, or a partition of one such as a MIG instance, as its vendor's library lists it.
struct GpuDevice {
  uint32_t index = 0;  // in the order of the PCI bus; a partition has its parent's
  std::string uuid;    // empty if the library cannot reach the device
  std::string model;
};

// A process that is computing on a GPU.
struct GpuProcess {
  uint32_t pid = 0;  // inside a container, this may be the pid on the host
  std::optional<uint64_t> memory_bytes;
};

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

  // Returns the devices of this host, whatever variables such as CUDA_VISIBLE_DEVICES say. A partitioned GPU
  // is listed as its partitions.
  virtual const std::vector<GpuDevice>& devices() const = 0;
  // Returns the current state of a device. An unknown UUID is reported as lost if any device is unreachable,
  // because it may be that device's.
  virtual GpuReading read(const std::string& uuid) const = 0;
};

// Returns the provider of the first vendor whose library starts. If none does, it throws their reasons.
std::unique_ptr<GpuProvider> open_gpu_provider();

// Counts GPUs by their drivers' device files, for when no provider starts. It loads no library, so any
// process may call it.
uint32_t count_gpu_device_files();

}  // namespace onward
