#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "base/variable.h"
#include "spec/launch_spec.h"
#include "spec/resources.h"

namespace onward {

// The maker of a GPU, which decides the variables that select it.
enum class GpuVendor : uint8_t { nvidia, amd, intel };

constexpr std::array<std::string_view, 3> kGpuVendorNames{"nvidia", "amd", "intel"};

// Returns the name of the variable that selects GPUs of this vendor, such as CUDA_VISIBLE_DEVICES.
std::string selecting_variable(GpuVendor vendor);

// A GPU, or a partition of one such as a MIG instance, that trials can be given.
struct Gpu {
  std::string name;  // its entry in the selecting variable: an index or a UUID
  std::string uuid;  // empty, and the memory is 0, if the driver could not be asked
  std::string model;
  uint64_t memory_bytes = 0;
  GpuVendor vendor = GpuVendor::nvidia;

  // Returns whether both are the same device. It prefers UUIDs, because indexes can change between starts.
  bool is(const Gpu& other) const {
    if (!uuid.empty() && !other.uuid.empty()) return uuid == other.uuid;
    // Without the driver, a GPU has a UUID only if it was named by one.
    return name == other.name || (!uuid.empty() && uuid == other.name) ||
           (!other.uuid.empty() && other.uuid == name);
  }
  // Returns whether both could be the same device. Without the driver, an index cannot be told from a UUID.
  bool may_be(const Gpu& other) const;
};

// The model of a GPU whose driver could not be asked.
constexpr std::string_view kUnknownGpu = "unknown GPU";

// The CPUs, memory and GPUs that a machine offers to trials.
struct Capacity {
  std::vector<uint32_t> cpus;  // the affinity mask
  uint32_t cpu_limit = 0;      // how many of them may be busy at once, under a cgroup's or Slurm's limit
  uint64_t memory_bytes = 0;
  std::vector<Gpu> gpus;
  std::string cpu_model;
  uint32_t lost_gpus = 0;  // unreachable GPUs, not in `gpus`; a trial that needs them stays pending
  uint32_t nodes = 1;      // of the Slurm job that this process runs in
  // If trials run as a cluster's jobs, none of the above is known, and the cluster decides what fits.
  bool is_cluster = false;
  uint64_t stated_gpu_memory_bytes = 0;  // from the back end's `gpu_memory` in the spec

  // Returns the stated GPU memory, or else that of the smallest GPU, since a trial may be given any.
  std::optional<uint64_t> gpu_memory_bytes() const;
  // Returns whether no GPU of another model has more memory than `gpu`.
  bool is_largest(const Gpu& gpu) const;
  // Returns why a trial could not run even on the idle machine, or nothing if it fits.
  std::optional<std::string> shortfall(const ResourceRequest& needs) const;
};

Strings names_of(const std::vector<Gpu>& gpus);

// Returns the distinct models, sorted and joined, as in "NVIDIA A100 + NVIDIA H100".
std::string models_of(const std::vector<Gpu>& gpus);

// Where an attempt must run alone. A retry after an out-of-memory gets its GPUs or the whole host to itself.
enum class Isolation : uint8_t { no, on_device, on_host };

constexpr std::array<std::string_view, 3> kIsolationNames{"", "on_device", "on_host"};

// The resources that one attempt has requested, and the CPUs and GPUs that it was given for them.
struct Allocation {
  ResourceRequest needs;
  Isolation alone = Isolation::no;
  std::vector<uint32_t> cpus;
  std::vector<Gpu> gpus;
  std::string accelerator_model;  // if empty, the worker's model applies
  std::string node;               // for a pilot, the node that the GPUs are on
  uint64_t service = 0;  // the service that holds all this with it, or 0; see CommandBuilder::service_key

  bool empty() const { return needs == ResourceRequest() && alone == Isolation::no && service == 0; }
};

// Returns the environment variables that show a trial its own GPUs and no others. There are none if it does
// not declare `gpus`.
std::vector<Variable> gpu_variables(const Allocation& allocation);

// Returns why a trial with this `env` may see other GPUs than those that it was given, or an empty string.
std::string gpu_caveat(const Allocation& allocation, const EnvTemplates& env);

}  // namespace onward
