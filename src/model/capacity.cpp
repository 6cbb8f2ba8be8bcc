#include "model/capacity.h"

#include <algorithm>

#include "base/units.h"

namespace onward {

std::optional<uint64_t> Capacity::gpu_memory_bytes() const {
  if (stated_gpu_memory_bytes > 0) return stated_gpu_memory_bytes;
  const auto smallest = std::ranges::min_element(gpus, {}, &Gpu::memory_bytes);
  return smallest == gpus.end() || smallest->memory_bytes == 0 ? std::nullopt
                                                               : std::optional(smallest->memory_bytes);
}

bool Capacity::is_largest(const Gpu& gpu) const {
  // Devices of one model differ a little, by their ECC mode and their firmware.
  return std::ranges::none_of(gpus, [&](const Gpu& other) {
    return other.model != gpu.model && other.memory_bytes > gpu.memory_bytes;
  });
}

std::optional<std::string> Capacity::shortfall(const ResourceRequest& needs) const {
  const auto lack = [](const std::string& needed, const std::string& offered) {
    return fmt::format("needs {}, but this machine offers {}", needed, offered);
  };
  if (is_cluster) return std::nullopt;
  if (needs.nodes() > nodes) {
    return lack(count_of(needs.nodes(), "node"), std::to_string(nodes)) + "; use 'backend: slurm'";
  }
  if (needs.gpu_shares.value_or(0) > (gpus.size() + lost_gpus) * kWhole) {
    return lack(describe_shares(needs.gpu_shares.value_or(0), "GPU"),
                gpus.empty() ? "none" : std::to_string(gpus.size()));
  }
  if (needs.cpu_shares > cpu_limit * kWhole) {
    return lack(describe_shares(needs.cpu_shares, "CPU"), std::to_string(cpu_limit));
  }
  if (needs.memory_bytes > memory_bytes) {
    return lack(format_size(needs.memory_bytes) + " of memory", format_size(memory_bytes));
  }
  return std::nullopt;
}

Strings names_of(const std::vector<Gpu>& gpus) {
  Strings names;
  for (const Gpu& gpu : gpus) names.push_back(gpu.name);
  return names;
}

std::string models_of(const std::vector<Gpu>& gpus) {
  Strings models;
  for (const Gpu& gpu : gpus) add_unique(models, gpu.model);
  std::ranges::sort(models);
  return join(models, " + ");
}

std::vector<Variable> gpu_variables(const Allocation& allocation) {
  if (!allocation.needs.gpu_shares) return {};
  std::vector<Variable> variables{{"CUDA_VISIBLE_DEVICES", join(names_of(allocation.gpus), ",")}};
  // Only in this order does an index mean the same device to CUDA as to NVML.
  if (!allocation.gpus.empty() && !allocation.gpus.front().uuid.empty()) {
    variables.push_back({"CUDA_DEVICE_ORDER", "PCI_BUS_ID"});
  }
  return variables;
}

}  // namespace onward
