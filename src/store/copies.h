#pragma once

#include "os/file_system.h"
#include "store/layout.h"

namespace onward {

// Returns whether the run at `layout` is a copy of the run at `folder`, a path that a coordinator or a worker
// recorded. A run that was moved is not a copy. The journal of a copy names the original's processes, which
// the copy must neither wait for nor signal.
bool is_copy_of(os::FileSystem& files, const RunLayout& layout, const std::string& folder);

}  // namespace onward
