#pragma once

#include "backend/backend_type.h"

// What the spec sections of the cluster back ends have in common.
namespace onward {

constexpr uint32_t kJobsByDefault = 8;

// The key `gpu_memory`, such as 80G. It is read as bytes.
ValueType<uint64_t> gpu_memory_type();
// A text that is not blank, and has no line break.
ValueType<std::string> one_line_type();

// Returns this host's inventory with the capacity of a cluster. `hardware` stands for the accelerator model,
// which is not known before a job runs.
Inventory cluster_inventory(const Spec& spec, const std::string& hardware, uint64_t gpu_memory_bytes);

}  // namespace onward
