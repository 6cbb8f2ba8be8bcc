#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/capacity.h"
#include "model/events.h"

namespace onward {

struct ListedGpu {
  Gpu gpu;  // named by its index, or a MIG instance by its UUID
  uint32_t index = 0;
  std::string occupation;  // empty if it is clean
  bool is_lost = false;
};

// The GPUs of this host, whatever CUDA_VISIBLE_DEVICES says.
struct GpuList {
  std::vector<ListedGpu> gpus;
  std::string problem;  // why NVML could not tell; the list is then from the driver's device files
};

struct VisibleGpus {
  std::vector<Gpu> gpus;
  Strings warnings;
  uint32_t lost = 0;
};

// Reads CUDA_VISIBLE_DEVICES as CUDA does, and joins its entries to the list.
VisibleGpus visible_gpus(const GpuList& list, const std::optional<std::string>& visible,
                         const std::optional<std::string>& order);

// What this process was given to run trials on.
struct Inventory {
  Machine machine;
  Capacity capacity;
  GpuList all_gpus;
  Strings warnings;
};

Inventory read_inventory(bool with_gpus);

// The first of those that Slurm has given this node, which may be more than were asked for. Throws if they
// are too few.
std::vector<Gpu> gpus_of_job(const Capacity& capacity, uint32_t wanted);

}  // namespace onward
