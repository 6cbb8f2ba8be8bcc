#pragma once

#include <cstdint>
#include <string>

namespace onward::os {

std::string host_name();
std::string kernel_name();  // "Linux 6.1.0 x86_64"
std::string cpu_model();
uint32_t cpu_count();
uint64_t memory_bytes();

}  // namespace onward::os
