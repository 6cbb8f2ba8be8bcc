#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace onward::os {

std::string host_name();
std::string kernel_name();  // "Linux 6.1.0 x86_64"
std::string cpu_model();
uint32_t cpu_count();
uint64_t memory_bytes();

// This process's affinity mask.
std::vector<uint32_t> allowed_cpus();

// Its soft limits; absent where there is none.
std::optional<uint64_t> open_file_limit();
std::optional<uint64_t> process_limit();
std::optional<uint64_t> address_space_limit();

}  // namespace onward::os
