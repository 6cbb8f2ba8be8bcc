// A stand-in for libnvidia-ml.so.1, built with NVIDIA's own nvml.h, so that each function here has the real
// signature and structures. The machine that it shows is a folder, named by STAND_IN_NVML:
//
//   gpus            a line for each device: UUID, MiB of memory, model
//                   (MIG-... is an instance of the GPU above it)
//   UUID.used       MiB in use
//   UUID.processes  lines of: pid, MiB
//   UUID.ecc        uncorrected errors
//   UUID.lost       if it exists, the GPU has fallen off the bus
//   UUID.error      the code that all calls on the GPU give
//   UUID.hiccup     if it exists, two calls for the GPU's memory fail, and later ones work
//   UUID.numa       if it exists, the GPU is a NUMA node, as a GH200 is
//   UUID.shared     if it exists, the GPU has no memory of its own, as a GB10 has none
//   UUID.forbidden  if it exists, this user may not open the GPU
//   hang.NAME       if it exists, the function NAME hangs; likewise crash.NAME and fail.NAME
//
// Other readings are a fixed number plus the device's line number, so that no two are alike.
// With OLD_DRIVER, it lacks the functions that NVML has gained since driver 470.

#define NVML_NO_UNVERSIONED_FUNC_DEFS
#include <nvml.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <string>
#include <vector>

struct nvmlDevice_st {
  std::string uuid;
  unsigned long long mib = 0;
  std::string model;
  unsigned line = 0;
  std::vector<nvmlDevice_st> instances;
};

namespace {

std::vector<nvmlDevice_st> gpus;

std::string path_of(const std::string& name) {
  const char* folder = std::getenv("STAND_IN_NVML");
  return std::string(folder ? folder : ".") + "/" + name;
}

bool exists(const std::string& name) { return access(path_of(name).c_str(), F_OK) == 0; }

unsigned long long number_in(const std::string& name) {
  unsigned long long number = 0;
  std::ifstream(path_of(name)) >> number;
  return number;
}

nvmlReturn_t enter(const std::string& function, nvmlDevice_t device = nullptr) {
  while (exists("hang." + function)) usleep(10'000);
  if (exists("crash." + function)) std::abort();
  if (exists("fail." + function)) return NVML_ERROR_UNKNOWN;
  if (!device) return NVML_SUCCESS;
  if (exists(device->uuid + ".lost")) return NVML_ERROR_GPU_IS_LOST;
  return static_cast<nvmlReturn_t>(number_in(device->uuid + ".error"));
}

nvmlReturn_t enter_memory_info(nvmlDevice_t device) {
  static int hiccups = 0;
  if (exists(device->uuid + ".hiccup") && ++hiccups <= 2) return NVML_ERROR_UNKNOWN;
  if (const nvmlReturn_t trouble = enter("nvmlDeviceGetMemoryInfo", device)) return trouble;
  return exists(device->uuid + ".shared") ? NVML_ERROR_NOT_SUPPORTED : NVML_SUCCESS;
}

// For the readings that a MIG instance does not have.
template <class Number>
nvmlReturn_t give(const char* function, nvmlDevice_t device, Number* result, unsigned long long value) {
  if (const nvmlReturn_t trouble = enter(function, device)) return trouble;
  if (device->uuid.starts_with("MIG-")) return NVML_ERROR_NOT_SUPPORTED;
  *result = static_cast<Number>(value);
  return NVML_SUCCESS;
}

nvmlReturn_t give_text(const std::string& text, char* buffer, unsigned length) {
  if (length < NVML_DEVICE_UUID_V2_BUFFER_SIZE) return NVML_ERROR_INSUFFICIENT_SIZE;
  std::memcpy(buffer, text.c_str(), text.size() + 1);
  return NVML_SUCCESS;
}

nvmlReturn_t give_processes(nvmlDevice_t device, unsigned* count, nvmlProcessInfo_t* infos) {
  std::vector<nvmlProcessInfo_t> processes;
  std::ifstream file(path_of(device->uuid + ".processes"));
  for (long long pid = 0, mib = 0; file >> pid >> mib;) {
    const auto bytes = static_cast<unsigned long long>(mib < 0 ? NVML_VALUE_NOT_AVAILABLE : mib << 20);
    processes.push_back({static_cast<unsigned>(pid), bytes, ~0U, ~0U});
  }
  const bool fits = processes.size() <= *count;
  *count = static_cast<unsigned>(processes.size());
  if (fits) std::ranges::copy(processes, infos);
  return fits ? enter("nvmlDeviceGetComputeRunningProcesses", device) : NVML_ERROR_INSUFFICIENT_SIZE;
}

constexpr unsigned long long kThrottled =
    nvmlClocksEventReasonSwPowerCap | nvmlClocksThrottleReasonHwThermalSlowdown;

}  // namespace

nvmlReturn_t nvmlInit_v2() {
  std::ifstream file(path_of("gpus"));
  for (nvmlDevice_st device; std::getline(file >> device.uuid >> device.mib >> std::ws, device.model);
       ++device.line) {
    (device.uuid.starts_with("MIG-") ? gpus.back().instances : gpus).push_back(device);
  }
  return enter(__func__);
}

const char* nvmlErrorString(nvmlReturn_t result) {
  return result == NVML_ERROR_UNKNOWN ? "Unknown Error" : "Other";
}

nvmlReturn_t nvmlDeviceGetCount_v2(unsigned* count) {
  *count = static_cast<unsigned>(gpus.size());
  return enter(__func__);
}

nvmlReturn_t nvmlDeviceGetHandleByIndex_v2(unsigned index, nvmlDevice_t* device) {
  if (exists(gpus.at(index).uuid + ".forbidden")) return NVML_ERROR_NO_PERMISSION;
  return enter(__func__, *device = &gpus.at(index));
}

nvmlReturn_t nvmlDeviceGetUUID(nvmlDevice_t device, char* uuid, unsigned length) {
  return give_text(device->uuid, uuid, length);
}

nvmlReturn_t nvmlDeviceGetName(nvmlDevice_t device, char* name, unsigned length) {
  return give_text(device->model, name, length);
}

nvmlReturn_t nvmlDeviceGetMigMode(nvmlDevice_t device, unsigned* current, unsigned* pending) {
  *current = device->instances.empty() ? NVML_DEVICE_MIG_DISABLE : NVML_DEVICE_MIG_ENABLE;
  *pending = 1 - *current;
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetMaxMigDeviceCount(nvmlDevice_t device, unsigned* count) {
  return give(__func__, device, count, 7);
}

nvmlReturn_t nvmlDeviceGetMigDeviceHandleByIndex(nvmlDevice_t device, unsigned index,
                                                 nvmlDevice_t* instance) {
  if (index >= device->instances.size()) return NVML_ERROR_NOT_FOUND;
  *instance = &device->instances[index];
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetMemoryInfo(nvmlDevice_t device, nvmlMemory_t* memory) {
  memory->total = device->mib << 20;
  memory->used = number_in(device->uuid + ".used") << 20;
  memory->free = memory->total - memory->used;
  return enter_memory_info(device);
}

nvmlReturn_t nvmlDeviceGetUtilizationRates(nvmlDevice_t device, nvmlUtilization_t* utilization) {
  give(__func__, device, &utilization->memory, 20 + device->line);
  return give(__func__, device, &utilization->gpu, 90 + device->line);
}

nvmlReturn_t nvmlDeviceGetPowerUsage(nvmlDevice_t device, unsigned* power) {
  return give(__func__, device, power, 250'500 + 1000 * device->line);
}

nvmlReturn_t nvmlDeviceGetTotalEnergyConsumption(nvmlDevice_t device, unsigned long long* energy) {
  return give(__func__, device, energy, 9'000'000'000'000 + 1000 * device->line);
}

nvmlReturn_t nvmlDeviceGetTemperature(nvmlDevice_t device, nvmlTemperatureSensors_t sensor,
                                      unsigned* temperature) {
  return sensor == NVML_TEMPERATURE_GPU ? give(__func__, device, temperature, 60 + device->line)
                                        : NVML_ERROR_INVALID_ARGUMENT;
}

nvmlReturn_t nvmlDeviceGetClockInfo(nvmlDevice_t device, nvmlClockType_t type, unsigned* clock) {
  if (type != NVML_CLOCK_SM && type != NVML_CLOCK_MEM) return NVML_ERROR_INVALID_ARGUMENT;
  return give(__func__, device, clock, (type == NVML_CLOCK_SM ? 1400 : 2600) + device->line);
}

nvmlReturn_t nvmlDeviceGetTotalEccErrors(nvmlDevice_t device, nvmlMemoryErrorType_t type,
                                         nvmlEccCounterType_t counter, unsigned long long* count) {
  if (type != NVML_MEMORY_ERROR_TYPE_UNCORRECTED || counter != NVML_VOLATILE_ECC) {
    return NVML_ERROR_INVALID_ARGUMENT;
  }
  return give(__func__, device, count, number_in(device->uuid + ".ecc"));
}

nvmlReturn_t nvmlDeviceGetComputeRunningProcesses_v2(nvmlDevice_t device, unsigned* count,
                                                     nvmlProcessInfo_v2_t* infos) {
  return give_processes(device, count, infos);
}

#ifdef OLD_DRIVER

nvmlReturn_t nvmlDeviceGetCurrentClocksThrottleReasons(nvmlDevice_t device, unsigned long long* reasons) {
  return give(__func__, device, reasons, kThrottled);
}

#else

nvmlReturn_t nvmlDeviceGetCurrentClocksEventReasons(nvmlDevice_t device, unsigned long long* reasons) {
  return give(__func__, device, reasons, kThrottled);
}

nvmlReturn_t nvmlDeviceGetNumaNodeId(nvmlDevice_t device, unsigned* node) {
  return exists(device->uuid + ".numa") ? give(__func__, device, node, 1) : NVML_ERROR_NOT_SUPPORTED;
}

// Some drivers overrun the buffer here, so this must not be called where version 2 exists.
nvmlReturn_t nvmlDeviceGetComputeRunningProcesses_v3(nvmlDevice_t, unsigned*, nvmlProcessInfo_t*) {
  std::abort();
}

nvmlReturn_t nvmlDeviceGetMemoryInfo_v2(nvmlDevice_t device, nvmlMemory_v2_t* memory) {
  if (memory->version != nvmlMemory_v2) std::abort();  // an error would be hidden by a fall back to version 1
  memory->total = device->mib << 20;
  memory->reserved = 500ULL << 20;
  memory->used = number_in(device->uuid + ".used") << 20;
  memory->free = memory->total - memory->reserved - memory->used;
  return enter_memory_info(device);
}

#endif
