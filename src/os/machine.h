#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

// Describes this host, and the limits of this process.
namespace onward::os {

std::string host_name();
// Returns a text such as "Linux 6.1.0 x86_64".
std::string kernel_name();
std::string cpu_model();
// These two return the totals of the host, whatever a cgroup or an affinity mask allows.
uint32_t cpu_count();
uint64_t memory_bytes();

// Returns the CPUs in this process's affinity mask.
std::vector<uint32_t> allowed_cpus();

// These return this process's soft limits, or nothing where there is no limit.
std::optional<uint64_t> open_file_limit();
std::optional<uint64_t> process_limit();
std::optional<uint64_t> address_space_limit();

}  // namespace onward::os
