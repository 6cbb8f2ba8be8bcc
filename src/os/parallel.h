#pragma once

#include <cstddef>
#include <functional>

namespace onward::os {

// Calls `work` once for each number below `count`, on several threads. It rethrows the first error.
void in_parallel(size_t count, const std::function<void(size_t)>& work);

}  // namespace onward::os
