#pragma once

#include <cstddef>
#include <functional>

namespace onward::os {

// Calls `work` once for each number below `count`, on up to 8 threads, and waits for them. If a call throws,
// some numbers may be skipped, and the first error is rethrown.
void in_parallel(size_t count, const std::function<void(size_t)>& work);

}  // namespace onward::os
