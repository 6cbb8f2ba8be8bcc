#pragma once

#include "hardware/gpu_provider.h"

// Support for AMD's GPUs, from the files of the amdgpu driver. Other code reaches it through gpu_provider.h.
namespace onward {

// Returns a provider of the GPUs that ROCm would find, or null if the host has none. Throws if this process
// may use none of them. The tests put the files under the folder that ONWARD_AMDGPU_ROOT names.
std::unique_ptr<GpuProvider> open_amdgpu();

}  // namespace onward
