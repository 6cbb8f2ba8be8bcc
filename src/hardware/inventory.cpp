#include "hardware/inventory.h"

#include <algorithm>
#include <cmath>

#include "hardware/cgroup.h"
#include "hardware/gpu_helper.h"
#include "hardware/nvml.h"
#include "hardware/rocm_selection.h"
#include "os/async_subprocess.h"
#include "os/machine.h"
#include "os/spawn.h"
#include "slurm/allocation.h"

namespace onward {
namespace {

constexpr Duration kGpuListTimeout = std::chrono::seconds(10);

ListedGpu listed_gpu(const Fields& sample, GpuVendor vendor) {
  const auto text = [&](std::string_view name) { return find_field(sample, name)->spelling(); };
  const Value* memory = find_field(sample, "memory_total_bytes");
  const std::string uuid = text("uuid");
  return {{uuid.starts_with("MIG-") ? uuid : text("index"), uuid,
           text("model").empty() ? std::string(kUnknownGpu) : text("model"),
           static_cast<uint64_t>(memory ? memory->as_integer().value_or(0) : 0), vendor},
          static_cast<uint32_t>(parse_integer(text("index")).value_or(0)),
          describe_occupation(sample),
          find_field(sample, "lost") != nullptr,
          find_field(sample, "integrated") != nullptr};
}

// Infers the vendor from the variables, for GPUs that no driver tells of. Unless a site says otherwise, Slurm
// gives the variables of all vendors one value.
GpuVendor vendor_by_variables() {
  const auto cuda = os::variable("CUDA_VISIBLE_DEVICES");
  const std::string mask = os::variable("ZE_AFFINITY_MASK").value_or("");
  if (!mask.empty() && cuda.value_or(mask) == mask) return GpuVendor::intel;
  return !cuda && os::variable("ROCR_VISIBLE_DEVICES") ? GpuVendor::amd : GpuVendor::nvidia;
}

GpuList list_all_gpus() {
  const auto output = os::output_of({"onward", "gpus", "list"}, "", kGpuListTimeout, os::kOwnProgram);
  const Fields answer = unpack_params(output ? split(*output, '\n').back() : "");
  GpuList list;
  if (const Value* gpus = find_field(answer, "gpus")) {
    const auto vendor = std::ranges::find(kGpuVendorNames, find_field(answer, "vendor")->spelling());
    list.vendor = static_cast<GpuVendor>(vendor - kGpuVendorNames.begin());
    for (const Field& gpu : gpus->children()) {
      list.gpus.push_back(listed_gpu(gpu.value.children(), list.vendor));
    }
    return list;
  }
  const Value* problem = find_field(answer, "problem");
  list.problem =
      problem ? problem->spelling()
              : fmt::format("the GPU driver crashed, or did not answer in {}", format_span(kGpuListTimeout));
  for (uint32_t index = 0, count = count_nvidia_device_files(); index < count; ++index) {
    list.gpus.push_back({{std::to_string(index), "", std::string(kUnknownGpu)}, index});
  }
  if (list.gpus.empty()) list.vendor = vendor_by_variables();
  return list;
}

bool is_index(std::string_view entry) { return parse_integer(entry) >= 0; }

// Returns the GPU that an entry of CUDA_VISIBLE_DEVICES names by its index, its UUID or the start of its
// UUID. Returns null if no GPU matches, or several do.
const Gpu* named_by(std::string_view entry, const GpuList& list) {
  const Gpu* found = nullptr;
  for (const ListedGpu& listed : list.gpus) {
    if (listed.is_lost) continue;
    if (is_index(entry) && parse_integer(entry) == listed.index) return &listed.gpu;
    if (is_index(entry) || !listed.gpu.uuid.starts_with(entry)) continue;
    if (found) return nullptr;
    found = &listed.gpu;
  }
  return found;
}

// NVML may no longer know a lost GPU's UUID, so any unknown UUID could belong to it.
bool may_name_lost_gpu(std::string_view entry, const GpuList& list) {
  return std::ranges::any_of(list.gpus, [&](const ListedGpu& listed) {
    return listed.is_lost && (!is_index(entry) || parse_integer(entry) == listed.index);
  });
}

void leave_out_lost(std::string_view name, VisibleGpus& visible) {
  visible.warnings.push_back(
      fmt::format("NVML cannot reach GPU {}, so it is out of use. Check it with nvidia-smi.", name));
  ++visible.lost;
}

// Returns the GPUs that the vendor's variable names, as they stand, since no driver can confirm them.
VisibleGpus unconfirmed_gpus(GpuVendor vendor) {
  VisibleGpus visible;
  const std::string value = os::variable(selecting_variable(vendor).c_str()).value_or("");
  for (const std::string_view entry : split(value, ',')) {
    const std::string name(trim(entry));
    if (name.empty() || !(is_digit(name.front()) || name.starts_with("GPU-"))) break;
    if (!contains(names_of(visible.gpus), name)) {
      visible.gpus.push_back({.name = name, .model = std::string(kUnknownGpu), .vendor = vendor});
    }
  }
  return visible;
}

VisibleGpus selected_gpus(const GpuList& list) {
  const auto cuda = os::variable("CUDA_VISIBLE_DEVICES");
  if (list.vendor == GpuVendor::nvidia) return visible_gpus(list, cuda, os::variable("CUDA_DEVICE_ORDER"));
  if (!list.problem.empty()) return unconfirmed_gpus(list.vendor);
  return visible_amd_gpus(list, {os::variable("ROCR_VISIBLE_DEVICES"), os::variable("HIP_VISIBLE_DEVICES"),
                                 cuda, os::variable("GPU_DEVICE_ORDINAL")});
}

uint32_t cpu_limit_of(size_t cpus) {
  const auto group = own_cgroup("cpu");
  const double quota = (group ? cpu_quota_of(*group) : std::nullopt).value_or(static_cast<double>(cpus));
  return static_cast<uint32_t>(std::clamp(std::floor(quota), 1.0, static_cast<double>(cpus)));
}

}  // namespace

VisibleGpus visible_gpus(const GpuList& list, const std::optional<std::string>& visible,
                         const std::optional<std::string>& order) {
  VisibleGpus result;
  std::vector<Gpu> all;
  for (const ListedGpu& listed : list.gpus) {
    if (!listed.is_lost) all.push_back(listed.gpu);
    if (listed.is_lost && !visible) leave_out_lost(listed.gpu.name, result);
  }
  if (!visible) return {all, result.warnings, result.lost};

  // NVML numbers GPUs in the order of the bus, and CUDA puts the fastest first. The two agree only if all
  // GPUs are alike.
  const bool are_mixed =
      std::ranges::any_of(all, [&](const Gpu& gpu) { return gpu.model != all.front().model; });
  bool has_ambiguous_index = false;
  for (std::string_view entry : split(*visible, ',')) {
    entry = trim(entry);
    const bool is_well_formed = is_index(entry) || entry.starts_with("GPU-") || entry.starts_with("MIG-");
    const Gpu* named = is_well_formed ? named_by(entry, list) : nullptr;
    if (is_well_formed && !named && may_name_lost_gpu(entry, list)) {
      leave_out_lost(entry, result);
      continue;
    }
    // NVML has no name for a MIG instance in the old form, MIG-GPU-UUID/1/0.
    const bool is_accepted_unchecked =
        is_well_formed && (!list.problem.empty() || entry.starts_with("MIG-GPU-"));
    if (!named && !is_accepted_unchecked) {
      if (!entry.empty() && entry != "-1") {
        result.warnings.push_back(fmt::format(
            "'{}' in CUDA_VISIBLE_DEVICES names no GPU, so CUDA ignores it and all after it.", entry));
      }
      break;
    }
    Gpu gpu = named ? *named : Gpu{.model = std::string(kUnknownGpu)};
    gpu.name = entry;
    has_ambiguous_index = has_ambiguous_index || (is_index(entry) && are_mixed && order != "PCI_BUS_ID");
    if (std::ranges::none_of(result.gpus, [&](const Gpu& other) { return other.is(gpu); })) {
      result.gpus.push_back(std::move(gpu));
    }
  }
  if (has_ambiguous_index) {
    result.warnings.emplace_back(
        "the GPUs are of different models, so CUDA's own numbering may differ from nvidia-smi's. The indexes "
        "in CUDA_VISIBLE_DEVICES are read as nvidia-smi's; to be certain, give UUIDs.");
  }
  return result;
}

Inventory read_inventory(bool with_gpus) {
  Inventory inventory{
      {os::host_name(), os::kernel_name(), os::cpu_model(), os::cpu_count(), os::memory_bytes()}};
  Capacity& capacity = inventory.capacity;
  capacity.cpus = os::allowed_cpus();
  capacity.cpu_limit = cpu_limit_of(capacity.cpus.size());
  capacity.cpu_model = inventory.machine.cpu_model;
  capacity.memory_bytes = inventory.machine.memory_bytes;
  if (const auto group = own_cgroup("memory")) {
    capacity.memory_bytes =
        std::min(capacity.memory_bytes, memory_limit_of(*group).value_or(capacity.memory_bytes));
  }
  // Not every cluster confines a job to what it was given.
  if (const auto job = SlurmAllocation::current()) {
    capacity.cpu_limit = std::min(capacity.cpu_limit, job->cpus.value_or(capacity.cpu_limit));
    capacity.memory_bytes =
        std::min(capacity.memory_bytes, job->memory_bytes.value_or(capacity.memory_bytes));
    capacity.nodes = job->nodes;
  }
  if (with_gpus) {
    inventory.all_gpus = list_all_gpus();
    VisibleGpus visible = selected_gpus(inventory.all_gpus);
    capacity.gpus = std::move(visible.gpus);
    capacity.lost_gpus = visible.lost;
    inventory.warnings = std::move(visible.warnings);
  }
  if (const std::string model = os::variable("ONWARD_ACCELERATOR_MODEL").value_or(""); !model.empty()) {
    capacity.cpu_model = model;
    for (Gpu& gpu : capacity.gpus) gpu.model = model;
  }
  inventory.machine.accelerator_model = capacity.gpus.empty() ? capacity.cpu_model : models_of(capacity.gpus);
  return inventory;
}

std::vector<Gpu> gpus_of_job(const Inventory& inventory, uint32_t wanted) {
  const std::vector<Gpu>& gpus = inventory.capacity.gpus;
  if (gpus.size() < wanted) {
    const std::string& problem = inventory.all_gpus.problem;
    throw cannot_go_on("the job asked for {}, but can reach only {}{}.", count_of(wanted, "GPU"), gpus.size(),
                       problem.empty() ? "" : ": " + problem);
  }
  return {gpus.begin(), gpus.begin() + wanted};
}

}  // namespace onward
