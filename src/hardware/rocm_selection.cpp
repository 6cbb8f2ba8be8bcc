#include "hardware/rocm_selection.h"

#include <algorithm>

namespace onward {
namespace {

// Returns the GPU at the position that `entry` gives, or the only one whose UUID starts with it, or null.
const Gpu* amd_gpu_named(std::string_view entry, const std::vector<Gpu>& gpus) {
  if (const auto position = parse_integer(entry)) {
    return *position >= 0 && *position < std::ssize(gpus) ? &gpus[*position] : nullptr;
  }
  const std::string start = lower(entry);
  const auto matches = [&](const Gpu& gpu) { return lower(gpu.uuid).starts_with(start); };
  const bool is_unique = start.size() > 4 && std::ranges::count_if(gpus, matches) == 1;
  return is_unique ? &*std::ranges::find_if(gpus, matches) : nullptr;
}

void keep_selected(std::string_view variable, std::string_view value, VisibleGpus& visible) {
  std::vector<Gpu> kept;
  for (std::string_view entry : split(value, ',')) {
    entry = trim(entry);
    const Gpu* gpu = amd_gpu_named(entry, visible.gpus);
    if (gpu && !contains(names_of(kept), gpu->name)) {
      kept.push_back(*gpu);
      continue;
    }
    if (!entry.empty() && entry != "-1") {
      visible.warnings.push_back(fmt::format(
          "'{}' in {} names no further GPU of the {} on offer, so it and all after it are ignored.", entry,
          variable, visible.gpus.size()));
    }
    break;
  }
  visible.gpus = std::move(kept);
}

}  // namespace

VisibleGpus visible_amd_gpus(const GpuList& list, const RocmVariables& variables) {
  const auto& [rocr, hip, cuda, ordinal] = variables;
  const std::optional<std::string>& inner = hip ? hip : cuda ? cuda : ordinal;
  VisibleGpus visible;
  for (const ListedGpu& listed : list.gpus) {
    if (!listed.is_integrated || rocr || inner) visible.gpus.push_back(listed.gpu);
  }
  if (rocr) keep_selected("ROCR_VISIBLE_DEVICES", *rocr, visible);
  // Slurm gives several variables one value, by which it means the same GPUs and no second selection.
  if (inner && inner != rocr) {
    keep_selected(hip    ? "HIP_VISIBLE_DEVICES"
                  : cuda ? "CUDA_VISIBLE_DEVICES"
                         : "GPU_DEVICE_ORDINAL",
                  *inner, visible);
  }
  return visible;
}

}  // namespace onward
