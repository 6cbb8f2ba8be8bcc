#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace onward {

struct NvmlDevice {
  uint32_t index = 0;  // in the PCI bus's order; a MIG instance has its parent's
  std::string uuid;    // empty if NVML cannot reach it
  std::string model;
};

struct GpuProcess {
  uint32_t pid = 0;  // in a container it may be the host's
  std::optional<uint64_t> memory_bytes;
};

// What a device does not support, or fails to say, is absent.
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
  std::optional<uint64_t> throttle_reasons;
  std::optional<uint64_t> uncorrected_ecc_errors;
  std::optional<std::vector<GpuProcess>> processes;
  bool is_lost = false;
};

// NVIDIA's management library, loaded at run time. Any call may hang or crash with the driver, so it is only
// ever used in a process of its own.
class Nvml {
 public:
  Nvml();  // throws if it cannot be loaded or started

  // A GPU in MIG mode is listed as its instances.
  const std::vector<NvmlDevice>& devices() const { return devices_; }
  // An unknown UUID is taken for that of a lost GPU, if there is a GPU that NVML cannot reach.
  GpuReading read(const std::string& uuid) const;

 private:
  using Handle = struct NvmlHandle*;

  template <class... Arguments>
  int call(const char* function, Arguments... arguments) const;
  template <class Number, class... Arguments>
  std::optional<uint64_t> number(const char* function, Arguments... arguments) const;
  void find_devices();
  void add_device(Handle device, uint32_t index);
  std::optional<std::vector<GpuProcess>> processes_on(Handle device) const;

  void* library_;
  std::vector<NvmlDevice> devices_;
  std::map<std::string, Handle> handles_;  // by UUID
};

}  // namespace onward
