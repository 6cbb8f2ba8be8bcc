#include "hardware/gpu_provider.h"

#include <array>

#include "base/error.h"
#include "hardware/amdgpu.h"
#include "hardware/nvml.h"

namespace onward {

std::optional<uint64_t> memory_held_by(const std::optional<std::vector<GpuProcess>>& processes) {
  if (!processes) return std::nullopt;
  uint64_t sum = 0;
  for (const GpuProcess& process : *processes) {
    if (!process.memory_bytes) return std::nullopt;
    sum += *process.memory_bytes;
  }
  return sum;
}

std::unique_ptr<GpuProvider> open_gpu_provider() {
  Strings problems;
  for (const auto open : std::array{open_nvml, open_amdgpu}) {
    try {
      if (auto provider = open()) return provider;
    } catch (const Error& error) {
      problems.emplace_back(error.what());
    }
    // A failure of NVML must not move the trials to another vendor's GPU.
    if (count_nvidia_device_files() > 0) break;
  }
  throw cannot_go_on("{}", join(problems, "; "));
}

}  // namespace onward
