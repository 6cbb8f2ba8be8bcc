#pragma once

#include "hardware/gpu_provider.h"

// Support for NVIDIA's GPUs. Other code reaches NVML through gpu_provider.h.
namespace onward {

// Loads and starts NVML, NVIDIA's management library. Throws if it is not installed, or does not start.
std::unique_ptr<GpuProvider> open_nvml();

// Returns the number of files named /dev/nvidiaN, of which the driver makes one for each GPU. It loads no
// library, so any process may call it.
uint32_t count_nvidia_device_files();

}  // namespace onward
