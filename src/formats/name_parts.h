#pragma once

#include <string_view>

#include "base/value.h"

// Google Benchmark and Go put a benchmark's arguments into its name, between slashes. Its row has the whole
// name as the parameter `name`, and the parts as further parameters, which say nothing new about the cell.
namespace onward {

// Adds the parts of a `name` such as "BM_gemm/64/rows:8/real_time" after it: `family` is what precedes the
// first argument, an argument is named by its key or else by its position (arg0), and `options` holds what
// Google Benchmark appends about how it measured.
void add_name_parts(Fields& params);

// Returns whether each parameter is a part of the parameter `name`.
std::vector<bool> are_name_parts(const Fields& params);
Fields without_name_parts(const Fields& params);

}  // namespace onward
