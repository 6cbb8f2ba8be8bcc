#include "model/capacity.h"

#include <algorithm>

#include "base/units.h"

namespace onward {

std::string selecting_variable(GpuVendor vendor) {
  constexpr std::array kVariables{"CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "ZE_AFFINITY_MASK"};
  return kVariables[static_cast<size_t>(vendor)];
}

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

bool Gpu::may_be(const Gpu& other) const {
  if (!uuid.empty() && !other.uuid.empty()) return is(other);
  const bool is_index = parse_integer(name).has_value();
  const bool is_other_index = parse_integer(other.name).has_value();
  if (is_index && is_other_index) return name == other.name;
  // A GPU that is known only by its index could have any UUID.
  if ((is_index && uuid.empty()) || (is_other_index && other.uuid.empty())) return true;
  // A name may be only the start of a UUID.
  const std::string& own = uuid.empty() ? name : uuid;
  const std::string& theirs = other.uuid.empty() ? other.name : other.uuid;
  return own.starts_with(theirs) || theirs.starts_with(own);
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
  const std::vector<Gpu>& gpus = allocation.gpus;
  if (gpus.empty()) {
    return {{"CUDA_VISIBLE_DEVICES", ""}, {"HIP_VISIBLE_DEVICES", ""}, {"ROCR_VISIBLE_DEVICES", ""}};
  }
  const std::string names = join(names_of(gpus), ",");
  std::vector<Variable> variables{{selecting_variable(gpus.front().vendor), names}};
  switch (gpus.front().vendor) {
    case GpuVendor::nvidia:
      // Only in this order does an index mean the same device to CUDA as to NVML.
      if (!gpus.front().uuid.empty()) variables.push_back({"CUDA_DEVICE_ORDER", "PCI_BUS_ID"});
      break;
    case GpuVendor::amd: {
      // The other variables count among the GPUs that ROCR_VISIBLE_DEVICES leaves. Ray needs HIP's to be set.
      Strings positions;
      for (size_t i = 0; i < gpus.size(); ++i) positions.push_back(std::to_string(i));
      variables.push_back({"HIP_VISIBLE_DEVICES", join(positions, ",")});
      variables.push_back({"CUDA_VISIBLE_DEVICES", join(positions, ",")});
      variables.push_back({"GPU_DEVICE_ORDINAL"});
      break;
    }
    case GpuVendor::intel:
      // The vendor is only inferred from the variables, and Slurm sets both of these for any GPU.
      variables.push_back({"CUDA_VISIBLE_DEVICES", names});
      break;
  }
  return variables;
}

std::string gpu_caveat(const Allocation& allocation, const EnvTemplates& env) {
  if (allocation.gpus.empty()) return "";
  if (const std::string variable = selecting_variable(allocation.gpus.front().vendor);
      env.contains(variable)) {
    return fmt::format("its 'env' overrides {}, so it may have used other GPUs than its own", variable);
  }
  const auto is_mig = [](const Gpu& gpu) { return gpu.name.starts_with("MIG-"); };
  const auto instances = std::ranges::count_if(allocation.gpus, is_mig);
  if (instances < 2) return "";
  return fmt::format(
      "it was given {} MIG instances, but a process sees only one before driver 570, and later one for each "
      "GPU instance",
      instances);
}

}  // namespace onward
