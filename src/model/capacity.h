#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "base/variable.h"
#include "spec/launch_spec.h"
#include "spec/resources.h"

namespace onward {

struct Gpu {
  std::string name;  // in CUDA_VISIBLE_DEVICES, in the form that we were given
  std::string uuid;  // empty, like the memory, if NVML could not say
  std::string model;
  uint64_t memory_bytes = 0;

  // Indexes can differ from one start to the next.
  bool is(const Gpu& other) const {
    return uuid.empty() || other.uuid.empty() ? name == other.name : uuid == other.uuid;
  }
};

constexpr std::string_view kUnknownGpu = "unknown GPU";

// What a machine offers to trials.
struct Capacity {
  std::vector<uint32_t> cpus;  // the affinity mask
  uint32_t cpu_limit = 0;      // how many of them a cgroup's quota lets work at once
  uint64_t memory_bytes = 0;
  std::vector<Gpu> gpus;
  std::string cpu_model;
  uint32_t lost_gpus = 0;  // beside `gpus`: a trial that needs them waits for a repair, and is not skipped
  uint32_t nodes = 1;      // of the Slurm job that this machine is the first of
  // Then none of the above is known, and Slurm says what fits.
  bool is_cluster = false;
  uint64_t stated_gpu_memory_bytes = 0;

  // Of the smallest GPU, since a trial may be given any.
  std::optional<uint64_t> gpu_memory_bytes() const;
  bool is_largest(const Gpu& gpu) const;
  // Why a trial could not run even on the idle machine.
  std::optional<std::string> shortfall(const ResourceRequest& needs) const;
};

Strings names_of(const std::vector<Gpu>& gpus);

// The distinct models, sorted: "NVIDIA A100 + NVIDIA H100".
std::string models_of(const std::vector<Gpu>& gpus);

// Where a retry after out-of-memory must have nothing beside it.
enum class Isolation : uint8_t { no, on_device, on_host };

constexpr std::array<std::string_view, 3> kIsolationNames{"", "on_device", "on_host"};

// What an attempt holds.
struct Allocation {
  ResourceRequest needs;
  Isolation alone = Isolation::no;
  std::vector<uint32_t> cpus;
  std::vector<Gpu> gpus;
  std::string accelerator_model;  // empty: the worker's
  std::string node;               // that a pilot's GPUs are on

  bool empty() const { return needs == ResourceRequest() && alone == Isolation::no; }
};

// What shows a trial its GPUs, and only those.
std::vector<Variable> gpu_variables(const Allocation& allocation);

}  // namespace onward
