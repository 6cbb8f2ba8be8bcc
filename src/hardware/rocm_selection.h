#pragma once

#include "hardware/inventory.h"

namespace onward {

// The values of the variables by which ROCm selects GPUs.
struct RocmVariables {
  std::optional<std::string> rocr;     // ROCR_VISIBLE_DEVICES
  std::optional<std::string> hip;      // HIP_VISIBLE_DEVICES
  std::optional<std::string> cuda;     // CUDA_VISIBLE_DEVICES
  std::optional<std::string> ordinal;  // GPU_DEVICE_ORDINAL
};

// Returns the AMD GPUs of `list` that the variables select. ROCR's applies first, and then the first of the
// others that is set counts among what is left. With no variable, it returns all that are not integrated.
VisibleGpus visible_amd_gpus(const GpuList& list, const RocmVariables& variables);

}  // namespace onward
