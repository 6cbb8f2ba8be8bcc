#include "hardware/nvml.h"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <limits>
#include <map>
#include <set>

#include "base/error.h"
#include "base/number.h"
#include "os/clock.h"
#include "os/kernel_files.h"

// This file declares the few parts of NVML's interface that Onward uses. The tests check them against a
// library built with NVIDIA's header.
namespace onward {
namespace {

constexpr int kSuccess = 0;
constexpr int kNotSupported = 3;
constexpr int kNoPermission = 4;
constexpr int kNotFound = 6;
constexpr int kInsufficientSize = 7;
constexpr int kFunctionNotFound = 13;
constexpr int kGpuIsLost = 15;
constexpr int kResetRequired = 16;
constexpr int kUnknownError = 999;

constexpr int kGpuSensor = 0;
constexpr int kSmClock = 1;
constexpr int kMemoryClock = 2;
constexpr int kUncorrectedErrors = 1;
constexpr int kSinceDriverLoad = 0;

struct MemoryV1 {
  uint64_t total;
  uint64_t free;
  uint64_t used;  // with what the driver reserves
};

struct MemoryV2 {
  uint32_t version = sizeof(MemoryV2) | 2U << 24;
  uint64_t total = 0;
  uint64_t reserved = 0;
  uint64_t free = 0;
  uint64_t used = 0;  // as nvidia-smi has it
};

struct Utilization {
  uint32_t gpu;
  uint32_t memory;
};

struct ProcessInfo {
  uint32_t pid;
  uint64_t memory;
  uint32_t gpu_instance;
  uint32_t compute_instance;
};

Strings throttle_names(uint64_t reasons) {
  constexpr std::array kNames{"idle",           "application_clocks", "power_cap",        "hardware_slowdown",
                              "sync_boost",     "software_thermal",   "hardware_thermal", "power_brake",
                              "display_clocks", "board_limit",        "reliability"};
  Strings names;
  for (size_t bit = 0; bit < 64; ++bit) {
    if ((reasons >> bit & 1) != 0) {
      names.push_back(bit < kNames.size() ? kNames[bit] : fmt::format("bit_{}", bit));
    }
  }
  return names;
}

class Nvml final : public GpuProvider {
 public:
  Nvml();

  GpuVendor vendor() const override { return GpuVendor::nvidia; }
  const std::vector<GpuDevice>& devices() const override { return devices_; }
  GpuReading read(const std::string& uuid) override;

 private:
  using Handle = struct NvmlHandle*;

  template <class... Arguments>
  int call(const char* function, Arguments... arguments) const;
  template <class Number, class... Arguments>
  std::optional<uint64_t> number(const char* function, Arguments... arguments) const;
  void find_devices();
  void add_device(Handle device, uint32_t index);
  std::optional<std::vector<GpuProcess>> processes_on(Handle device) const;
  int read_memory(Handle device, MemoryV2& memory) const;
  bool keeps_failing(Handle device) const;
  bool is_numa_node(Handle device) const;

  void* library_;
  std::vector<GpuDevice> devices_;
  std::map<std::string, Handle> handles_;  // by UUID
  std::set<Handle> have_answered_;
};

template <class... Arguments>
int Nvml::call(const char* function, Arguments... arguments) const {
  const auto address = reinterpret_cast<int (*)(Arguments...)>(dlsym(library_, function));
  return address ? address(arguments...) : kFunctionNotFound;
}

// Calls a function whose last argument receives a number, and returns that number.
template <class Number, class... Arguments>
std::optional<uint64_t> Nvml::number(const char* function, Arguments... arguments) const {
  Number result = 0;
  return call(function, arguments..., &result) == kSuccess ? std::optional<uint64_t>(result) : std::nullopt;
}

Nvml::Nvml() : library_(dlopen("libnvidia-ml.so.1", RTLD_NOW)) {
  if (!library_) throw cannot_go_on("libnvidia-ml.so.1 is not installed");
  const int result = call("nvmlInit_v2");
  if (result == kSuccess) {
    find_devices();
    return;
  }
  const auto describe_error = reinterpret_cast<const char* (*)(int)>(dlsym(library_, "nvmlErrorString"));
  throw cannot_go_on("NVML did not start: {}",
                     describe_error ? describe_error(result) : std::to_string(result));
}

void Nvml::add_device(Handle device, uint32_t index) {
  const auto text = [&](const char* function) {
    std::array<char, 128> buffer{};
    call(function, device, buffer.data(), static_cast<uint32_t>(buffer.size() - 1));
    return std::string(buffer.data());
  };
  devices_.push_back({index, text("nvmlDeviceGetUUID"), text("nvmlDeviceGetName")});
  if (!devices_.back().uuid.empty()) handles_[devices_.back().uuid] = device;
}

// Handles are fetched by index and kept, because a look-up by UUID can fail when any GPU of the host is lost.
void Nvml::find_devices() {
  const auto count = number<uint32_t>("nvmlDeviceGetCount_v2");
  if (!count) throw cannot_go_on("NVML could not count the GPUs");
  for (uint32_t index = 0; index < *count; ++index) {
    Handle device = nullptr;
    if (const int result = call("nvmlDeviceGetHandleByIndex_v2", index, &device); result != kSuccess) {
      // The count includes GPUs that this user may not open, which are not broken.
      if (result != kNoPermission) devices_.push_back({index});
      continue;
    }
    uint32_t mig_mode = 0;
    uint32_t pending_mode = 0;
    if (call("nvmlDeviceGetMigMode", device, &mig_mode, &pending_mode) != kSuccess || mig_mode == 0) {
      add_device(device, index);
      continue;
    }
    const uint64_t slots = number<uint32_t>("nvmlDeviceGetMaxMigDeviceCount", device).value_or(0);
    for (uint32_t slot = 0; slot < slots; ++slot) {
      Handle instance = nullptr;
      if (call("nvmlDeviceGetMigDeviceHandleByIndex", device, slot, &instance) == kSuccess) {
        add_device(instance, index);
      }
    }
  }
}

std::optional<std::vector<GpuProcess>> Nvml::processes_on(Handle device) const {
  std::vector<ProcessInfo> found;
  uint32_t count = 0;
  int result = kInsufficientSize;
  for (int tries = 0; tries < 3 && result == kInsufficientSize; ++tries) {
    found.resize(count += 32);  // room for those that start meanwhile
    // Version 2 comes first, because drivers 535.43 to 535.86 write longer records under version 3's name.
    result = call("nvmlDeviceGetComputeRunningProcesses_v2", device, &count, found.data());
    if (result == kFunctionNotFound) {
      result = call("nvmlDeviceGetComputeRunningProcesses_v3", device, &count, found.data());
    }
  }
  if (result != kSuccess || count > found.size()) return std::nullopt;
  found.resize(count);
  std::vector<GpuProcess> processes;
  for (const ProcessInfo& process : found) {
    const bool is_known = process.memory != std::numeric_limits<uint64_t>::max();
    processes.push_back({process.pid, is_known ? std::optional(process.memory) : std::nullopt});
  }
  return processes;
}

int Nvml::read_memory(Handle device, MemoryV2& memory) const {
  if (call("nvmlDeviceGetMemoryInfo_v2", device, &memory) == kSuccess) return kSuccess;
  MemoryV1 old{};
  const int result = call("nvmlDeviceGetMemoryInfo", device, &old);
  memory = {.total = old.total, .used = old.used};
  return result;
}

// A GPU that has fallen off the bus often gives one of these errors, and never GPU_IS_LOST.
bool Nvml::keeps_failing(Handle device) const {
  for (int tries = 0; tries < 3; ++tries) {
    if (tries > 0) os::sleep_for(std::chrono::milliseconds(100));
    MemoryV2 memory;
    const int result = read_memory(device, memory);
    const bool is_broken =
        result == kUnknownError || result == kNotFound || result == kResetRequired || result == kGpuIsLost;
    if (!is_broken || processes_on(device)) return false;
  }
  return true;
}

// The kernel manages the memory of such a GPU, as of a GH200, and keeps pages there that no process holds.
bool Nvml::is_numa_node(Handle device) const {
  constexpr uint64_t kNoNode = std::numeric_limits<uint32_t>::max();
  return number<uint32_t>("nvmlDeviceGetNumaNodeId", device).value_or(kNoNode) != kNoNode;
}

GpuReading Nvml::read(const std::string& uuid) {
  GpuReading reading;
  const auto handle = handles_.find(uuid);
  if (handle == handles_.end()) {
    return {.is_lost = std::ranges::any_of(devices_, [](const GpuDevice& one) { return one.uuid.empty(); })};
  }
  Handle device = handle->second;

  MemoryV2 memory;
  const int result = read_memory(device, memory);
  if (result == kSuccess || result == kNotSupported) {
    have_answered_.insert(device);
  } else {
    reading.is_lost = result == kGpuIsLost || (have_answered_.contains(device) && keeps_failing(device));
  }
  if (result == kSuccess) {
    reading.memory_total_bytes = memory.total;
    reading.memory_used_bytes = memory.used;
  }
  if (Utilization utilization{}; call("nvmlDeviceGetUtilizationRates", device, &utilization) == kSuccess) {
    reading.utilization_percent = utilization.gpu;
    reading.memory_utilization_percent = utilization.memory;
  }
  reading.power_mw = number<uint32_t>("nvmlDeviceGetPowerUsage", device);
  reading.energy_mj = number<uint64_t>("nvmlDeviceGetTotalEnergyConsumption", device);
  reading.temperature_c = number<uint32_t>("nvmlDeviceGetTemperature", device, kGpuSensor);
  reading.sm_clock_mhz = number<uint32_t>("nvmlDeviceGetClockInfo", device, kSmClock);
  reading.memory_clock_mhz = number<uint32_t>("nvmlDeviceGetClockInfo", device, kMemoryClock);
  auto reasons = number<uint64_t>("nvmlDeviceGetCurrentClocksEventReasons", device);
  if (!reasons) reasons = number<uint64_t>("nvmlDeviceGetCurrentClocksThrottleReasons", device);
  if (reasons) reading.throttle_reasons = throttle_names(*reasons);
  reading.uncorrected_ecc_errors =
      number<uint64_t>("nvmlDeviceGetTotalEccErrors", device, kUncorrectedErrors, kSinceDriverLoad);
  reading.processes = processes_on(device);
  // A GPU that shares the host's memory, such as a GB10, has no figures of its own.
  if (result == kNotSupported || is_numa_node(device)) {
    reading.memory_used_bytes = memory_held_by(reading.processes);
  }
  return reading;
}

}  // namespace

std::unique_ptr<GpuProvider> open_nvml() { return std::make_unique<Nvml>(); }

uint32_t count_nvidia_device_files() {
  const auto is_gpu = [](const std::string& name) {
    return name.starts_with("nvidia") && parse_integer(name.substr(6));
  };
  return static_cast<uint32_t>(std::ranges::count_if(os::list_kernel_folder("/dev"), is_gpu));
}

}  // namespace onward
