#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/capacity.h"
#include "model/events.h"

namespace onward {

// One GPU of this host, and its state when it was listed.
struct ListedGpu {
  Gpu gpu;  // its name is its index, or its UUID for a MIG instance
  uint32_t index = 0;
  std::string occupation;  // how other processes are using it; empty if it is idle
  bool is_lost = false;    // the driver cannot reach it
  bool is_integrated = false;
};

// The GPUs of this host, whatever variables such as CUDA_VISIBLE_DEVICES say.
struct GpuList {
  std::vector<ListedGpu> gpus;
  std::string problem;  // why no GpuProvider answered; the list is then from the driver's device files
  GpuVendor vendor = GpuVendor::nvidia;
};

// The GPUs that trials may use.
struct VisibleGpus {
  std::vector<Gpu> gpus;
  Strings warnings;
  uint32_t lost = 0;  // how many more were selected, but cannot be reached
};

// Returns the GPUs of `list` that CUDA would use, given the values of CUDA_VISIBLE_DEVICES (`visible`) and
// CUDA_DEVICE_ORDER (`order`).
VisibleGpus visible_gpus(const GpuList& list, const std::optional<std::string>& visible,
                         const std::optional<std::string>& order);

// A description of this host, and of the part of it that this process may give to trials.
struct Inventory {
  Machine machine;
  Capacity capacity;
  GpuList all_gpus;
  Strings warnings;
};

// Examines this host. With `with_gpus` it runs `onward gpus list`, and waits up to 10 seconds for that.
Inventory read_inventory(bool with_gpus);

// Returns the first `wanted` GPUs of a job's node, which may have been given more than it asked for.
// Throws if it has too few.
std::vector<Gpu> gpus_of_job(const Inventory& inventory, uint32_t wanted);

}  // namespace onward
