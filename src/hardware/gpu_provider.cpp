#include "hardware/gpu_provider.h"

#include <array>

#include "base/error.h"
#include "hardware/nvml.h"

namespace onward {
namespace {

struct GpuVendor {
  std::unique_ptr<GpuProvider> (*open)();  // throws if the library is missing or does not start
  uint32_t (*count_device_files)();
};

// The vendors are tried in this order.
constexpr std::array kGpuVendors{
    GpuVendor{open_nvml, count_nvidia_device_files},
};

}  // namespace

std::unique_ptr<GpuProvider> open_gpu_provider() {
  Strings problems;
  for (const GpuVendor& vendor : kGpuVendors) {
    try {
      return vendor.open();
    } catch (const Error& error) {
      problems.emplace_back(error.what());
    }
  }
  throw cannot_go_on("{}", join(problems, "; "));
}

uint32_t count_gpu_device_files() {
  for (const GpuVendor& vendor : kGpuVendors) {
    if (const uint32_t count = vendor.count_device_files()) return count;
  }
  return 0;
}

}  // namespace onward
