#pragma once

#include "os/file_system.h"
#include "store/layout.h"

namespace onward {

// A copy of a live run names the original's coordinator and workers, which it must neither wait for nor
// signal. Returns whether the run at `layout` is such a copy, given the `folder` that one of them recorded.
// A run that was moved is no copy.
bool is_copy_of(os::FileSystem& files, const RunLayout& layout, const std::string& folder);

}  // namespace onward
